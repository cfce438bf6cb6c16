#include <dlfcn.h>
#include <mpi.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "iskra/comm/communicator.hpp"
#include "iskra/detail/comm/placement.hpp"

namespace iskra {
namespace {

// Some builds of Open MPI load UCX, which takes SIGHUP as a request for debugging output. A hangup
// would then not end the program, and a launcher could not tell that nohup had started it.
[[gnu::constructor]] void reclaimHangup() {
  auto* const release =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "ucs_debug_disable_signal"));
  if (release != nullptr && std::getenv("UCX_DEBUG_SIGNO") == nullptr) release(SIGHUP);
}

// Left to itself, Open MPI probes every network, for up to 2 s, and listens on all interfaces.
void useSharedMemoryOnly() {
  if (std::getenv("OMPI_MCA_mtl") == nullptr) setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
  // Version 5 calls it "sm", but knows the old name too.
  setenv("OMPI_MCA_btl", "self,vader", /*replace=*/0);
}

// Many containers forbid reading another process's memory. Open MPI would try it for each long
// message, and complain each time.
void avoidForbiddenCopies() {
  if (process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0) == 0) return;
  setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", /*replace=*/0);
  setenv("OMPI_MCA_smsc", "^cma", /*replace=*/0);
}

[[noreturn]] void rejectLauncher() {
  fail(
      "this program uses Open MPI, but the launcher that started it belongs to another MPI, or is "
      "srun without PMIx, so each process would run the whole job alone; start it with 'iskra "
      "run', with Open MPI's mpirun, or with 'srun --mpi=pmix'");
}

}  // namespace

MpiSession::MpiSession(int& argc, char**& argv) {
  const std::optional<Placement> placement = Placement::fromEnvironment();
  if (isRunning() || !placement || placement->ranks == 1) return;
  if (placement->launcher == Placement::Launcher::kForeign) rejectLauncher();
  if (placement->oneHost) useSharedMemoryOnly();
  avoidForbiddenCopies();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // When Open MPI does not understand its launcher, it goes on as if there were none.
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < placement->ranks || ranks <= placement->rank) {
    MPI_Finalize();
    rejectLauncher();
  }
  owner_ = true;
}

MpiSession::~MpiSession() {
  if (owner_) MPI_Finalize();
}

bool MpiSession::isRunning() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace iskra
