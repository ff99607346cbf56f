cmake_minimum_required(VERSION 3.21)

file(STRINGS include/bowstring/base.h version_line REGEX "^#define BOW_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(bowstring VERSION ${version} DESCRIPTION "Apache Arrow interchange in C11" LANGUAGES C)

option(BOWSTRING_CLI "Build the bow command" ${PROJECT_IS_TOP_LEVEL})
option(BOWSTRING_PYTHON "Build the Python extension" OFF)
option(BOWSTRING_TESTS "Build the C tests and examples; needs cmocka" OFF)
option(BOWSTRING_BENCH "Build the C benchmarks" OFF)
option(BOWSTRING_FUZZ "Build the fuzz targets; linking them needs Clang" OFF)
option(BOWSTRING_WERROR "Make warnings errors" OFF)
set(BOWSTRING_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Flags.cmake)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(bowstring ${sources})
add_library(bowstring::bowstring ALIAS bowstring)
target_include_directories(bowstring PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(bowstring PRIVATE Threads::Threads)
set_target_properties(bowstring PROPERTIES
  DEFINE_SYMBOL BOW_BUILDING_SHARED
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
include(cmake/Codecs.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(BOWSTRING_CLI)
  add_subdirectory(cli)
endif()
if(BOWSTRING_PYTHON)
  add_subdirectory(python)
endif()
if(BOWSTRING_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  add_subdirectory(examples)
endif()
if(BOWSTRING_BENCH)
  add_subdirectory(bench)
endif()
if(BOWSTRING_FUZZ)
  add_subdirectory(fuzz)
endif()
