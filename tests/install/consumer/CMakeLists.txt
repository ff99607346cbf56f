# A user's project: bowstring comes from an installed copy, or from the git URL in SOURCE_URL.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(SOURCE_URL)
  include(FetchContent)
  FetchContent_Declare(bowstring GIT_REPOSITORY ${SOURCE_URL} GIT_TAG ${SOURCE_TAG})
  FetchContent_MakeAvailable(bowstring)
else()
  find_package(bowstring 0.1 REQUIRED)
endif()

add_executable(round_trip ${PROGRAM})
target_link_libraries(round_trip PRIVATE bowstring::bowstring)
