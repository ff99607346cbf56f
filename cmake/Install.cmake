# Installs the library and its headers, with a CMake package and a pkg-config file.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bowstring)
install(TARGETS bowstring EXPORT bowstring-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/bowstring TYPE INCLUDE)
install(EXPORT bowstring-targets NAMESPACE bowstring:: DESTINATION ${package_dir})

write_basic_package_version_file(bowstring-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/bowstring-config.cmake ${PROJECT_BINARY_DIR}/bowstring-config-version.cmake
        DESTINATION ${package_dir})

# Paths are relative to the file, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# A static library's own dependencies are needed by every program that links it.
if(BUILD_SHARED_LIBS)
  set(pc_requires Requires.private)
else()
  set(pc_requires Requires)
endif()
configure_file(cmake/bowstring.pc.in bowstring.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bowstring.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
