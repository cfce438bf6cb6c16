# What a program that links Iskra needs too. The installed package reads this file as well.

# A conda environment's compiler goes with its libraries. One that is found under /usr instead
# would bring all the system's headers with it.
get_filename_component(iskra_compiler_prefix ${CMAKE_CXX_COMPILER}/../.. ABSOLUTE)
if(EXISTS ${iskra_compiler_prefix}/conda-meta)
  list(APPEND CMAKE_PREFIX_PATH ${iskra_compiler_prefix})
  if(PROJECT_NAME STREQUAL iskra)
    list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  endif()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS serialization)
# Eigen 5 declines a request for 3.4, and Eigen 3.4 one for a range that reaches 5.
find_package(Eigen3 CONFIG REQUIRED)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Iskra needs Eigen 3.4 or later, but ${Eigen3_DIR} has ${Eigen3_VERSION}")
endif()
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
find_package(zstd CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_package(absl CONFIG REQUIRED)
