#include "iskra/detail/comm/library.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <cstdio>

namespace iskra {

MpiLibrary MpiLibrary::loaded() {
  MpiLibrary library;
  // By name, because the address of a function may be that of a stub in the program.
  if (Dl_info file{}; dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &file) != 0)
    library.path = file.dli_fname;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  std::sscanf(version.data(), "Open MPI v%d", &library.majorVersion);
  return library;
}

}  // namespace iskra
