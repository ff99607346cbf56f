# Each test_*.c is a program. Tests see the library's internal headers too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC bowstring PkgConfig::cmocka Threads::Threads)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(FILTER tests EXCLUDE REGEX test_system_faults) # needs the linker's --wrap
endif()
foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# This test stands between the library and these calls of src/platform/file.h.
if(TARGET test_system_faults)
  foreach(call open open_temporary close inspect read read_at tell seek map write truncate lock
               replacement_open replacement_commit)
    target_link_options(test_system_faults PRIVATE LINKER:--wrap=bow_os_${call})
  endforeach()
endif()
