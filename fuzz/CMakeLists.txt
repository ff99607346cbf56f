# Each fuzz_*.c is a libFuzzer target. Without libFuzzer they are compiled but not linked, which any
# compiler can do.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(fuzz_support STATIC ${support})
target_include_directories(fuzz_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_support PUBLIC bowstring)

add_executable(make_seeds make_seeds.c ${PROJECT_SOURCE_DIR}/tests/c/support/random.c)
target_include_directories(make_seeds PRIVATE ${PROJECT_SOURCE_DIR}/tests/c)
target_link_libraries(make_seeds PRIVATE fuzz_support)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  if(BOWSTRING_SANITIZE MATCHES "fuzzer")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE fuzz_support)
endforeach()
