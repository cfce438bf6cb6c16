include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/iskra)
install(EXPORT iskra-targets NAMESPACE iskra:: DESTINATION ${package_dir})
write_basic_package_version_file(iskra-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/iskra-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/iskra-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
