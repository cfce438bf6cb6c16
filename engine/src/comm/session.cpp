#include <mpi.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "iskra/comm/communicator.hpp"

namespace iskra {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool userChoseTransport() {
  std::error_code ignored;
  const auto userFile = std::filesystem::path(variable("HOME")) / ".openmpi/mca-params.conf";
  return !variable("OMPI_MCA_mtl").empty() || std::filesystem::exists(userFile, ignored);
}

// Open MPI spends 0.3 s probing for networks that a job on one host cannot use.
void skipNetworkProbes() {
  const bool launched = !variable("PMIX_RANK").empty() || !variable("PMI_RANK").empty();
  const std::string_view ranks = variable("OMPI_COMM_WORLD_SIZE");
  const bool oneHost = !ranks.empty() && ranks == variable("OMPI_COMM_WORLD_LOCAL_SIZE");
  if ((launched && !oneHost) || userChoseTransport()) return;
  setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
  if (!launched) setenv("OMPI_MCA_ess_singleton_isolated", "1", /*replace=*/0);
}

}  // namespace

MpiSession::MpiSession(int& argc, char**& argv) {
  skipNetworkProbes();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}

MpiSession::~MpiSession() { MPI_Finalize(); }

}  // namespace iskra
