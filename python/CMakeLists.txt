# The extension module. The build tree's python/ folder can be put on PYTHONPATH as it is.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(_core MODULE WITH_SOABI ${module_sources})
target_include_directories(_core PRIVATE src)
target_link_libraries(_core PRIVATE bowstring)

set(package ${CMAKE_CURRENT_BINARY_DIR}/bowstring)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bowstring
     bowstring/*.py bowstring/*.pyi bowstring/py.typed)
foreach(name ${package_files})
  configure_file(bowstring/${name} ${package}/${name} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION bowstring COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:bow> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
