include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/iskra)
install(EXPORT iskra-targets NAMESPACE iskra:: DESTINATION ${package_dir})
write_basic_package_version_file(iskra-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/iskra-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/iskra-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY cluster docs starter TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Iskra developers")
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The launcher, and what cmake/dependencies.cmake looks for.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
    openmpi-bin libopenmpi-dev libboost-serialization${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev
    libeigen3-dev libfmt-dev libhwy-dev nlohmann-json3-dev zlib1g-dev libzstd-dev libisal-dev
    libsimdjson-dev libarchive-dev libutf8proc-dev libabsl-dev tzdata pkg-config)
  include(CPack)
endif()
