# Gives the library zstd and LZ4: the system's, or else pinned releases that are built into it.

option(BOWSTRING_BUNDLE_CODECS "Build zstd and LZ4 into the library, even if installed" OFF)
set(BOWSTRING_ZSTD_SOURCE "" CACHE PATH "An unpacked zstd release to bundle, instead of fetching")
set(BOWSTRING_LZ4_SOURCE "" CACHE PATH "An unpacked LZ4 release to bundle, instead of fetching")
set(BOWSTRING_CODEC_MIRROR "" CACHE STRING "The URL of a folder to fetch the releases from")

# Sets `out` to the folder of an unpacked release.
function(bowstring_fetch out project version hash)
  get_filename_component(name ${project} NAME)
  set(folder ${PROJECT_BINARY_DIR}/codecs/${name}-${version})
  set(${out} ${folder} PARENT_SCOPE)
  if(EXISTS ${folder})
    return()
  endif()
  set(url https://github.com/${project}/releases/download/v${version})
  if(BOWSTRING_CODEC_MIRROR)
    set(url ${BOWSTRING_CODEC_MIRROR})
  endif()
  string(APPEND url /${name}-${version}.tar.gz)
  file(DOWNLOAD ${url} ${folder}.tar.gz STATUS status INACTIVITY_TIMEOUT 30 TLS_VERIFY ON)
  file(SHA256 ${folder}.tar.gz actual_hash)
  if(NOT actual_hash STREQUAL hash)
    list(GET status 1 reason)
    string(REPLACE "No error" "its hash differs" reason "${reason}")
    message(FATAL_ERROR
      "bowstring needs ${name}, and fetching ${url} failed: ${reason}. "
      "Install libzstd-dev and liblz4-dev (Debian, Ubuntu), libzstd-devel and lz4-devel (Fedora), "
      "or zstd and lz4 (Homebrew).")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}.tar.gz DESTINATION ${PROJECT_BINARY_DIR}/codecs)
endfunction()

# Links the system's copy of a codec, and sets `found`.
function(bowstring_use_system_codec found name header)
  set(${found} OFF PARENT_SCOPE)
  if(BOWSTRING_BUNDLE_CODECS)
    return()
  endif()
  find_path(BOWSTRING_${name}_INCLUDE_DIR ${header})
  find_library(BOWSTRING_${name}_LIBRARY ${name})
  if(BOWSTRING_${name}_INCLUDE_DIR AND BOWSTRING_${name}_LIBRARY)
    target_include_directories(bowstring SYSTEM PRIVATE ${BOWSTRING_${name}_INCLUDE_DIR})
    target_link_libraries(bowstring PRIVATE ${BOWSTRING_${name}_LIBRARY})
    set(bowstring_pc_requires "${bowstring_pc_requires} lib${name}" PARENT_SCOPE)
    set(${found} ON PARENT_SCOPE)
  endif()
endfunction()

# Compiles a codec's sources into the library, with their symbols hidden.
function(bowstring_bundle_codec name folder)
  cmake_parse_arguments(PARSE_ARGV 2 codec "" "" "SOURCES;DEFINITIONS")
  list(TRANSFORM codec_SOURCES PREPEND ${folder}/lib/)
  file(GLOB sources ${codec_SOURCES})
  add_library(bowstring_${name} OBJECT ${sources})
  target_compile_options(bowstring_${name} PRIVATE -w)
  target_compile_definitions(bowstring_${name} PRIVATE ${codec_DEFINITIONS})
  set_target_properties(bowstring_${name} PROPERTIES C_EXTENSIONS ON POSITION_INDEPENDENT_CODE ON)
  target_sources(bowstring PRIVATE $<TARGET_OBJECTS:bowstring_${name}>)
  target_include_directories(bowstring SYSTEM PRIVATE ${folder}/lib)
  target_compile_definitions(bowstring PRIVATE ${codec_DEFINITIONS})
endfunction()

bowstring_use_system_codec(found zstd zstd.h)
if(NOT found)
  set(folder ${BOWSTRING_ZSTD_SOURCE})
  if(NOT folder)
    bowstring_fetch(folder facebook/zstd 1.5.7
                    eb33e51f49a15e023950cd7825ca74a4a2b43db8354825ac24fc1b7ee09e6fa3)
  endif()
  enable_language(ASM)
  bowstring_bundle_codec(zstd ${folder}
    SOURCES common/*.c compress/*.c decompress/*.c decompress/*.S
    DEFINITIONS ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBLE= ZSTD_TRACE=0)
endif()

bowstring_use_system_codec(found lz4 lz4frame.h)
if(NOT found)
  set(folder ${BOWSTRING_LZ4_SOURCE})
  if(NOT folder)
    bowstring_fetch(folder lz4/lz4 1.10.0
                    537512904744b35e232912055ccf8ec66d768639ff3abe5788d90d792ec5f48b)
  endif()
  bowstring_bundle_codec(lz4 ${folder}
    SOURCES lz4.c lz4frame.c lz4hc.c xxhash.c
    DEFINITIONS LZ4LIB_VISIBILITY= LZ4FLIB_VISIBILITY=)
endif()
