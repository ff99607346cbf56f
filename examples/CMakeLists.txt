# Each example here needs only the library, and is run as a test.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE bowstring)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()
