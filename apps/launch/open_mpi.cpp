#include "launch/open_mpi.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <boost/algorithm/string/join.hpp>
#include <filesystem>
#include <sstream>

#include "iskra/detail/comm/library.hpp"

namespace iskra::launch {
namespace {
namespace fs = std::filesystem;

constexpr const char* kShellIn4 = "OMPI_MCA_plm_rsh_agent";
constexpr const char* kShellIn5 = "PRTE_MCA_plm_ssh_agent";

void prefer(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), /*replace=*/0);
}

/// A setting of mpirun itself. In version 5 that is a part of PRRTE, which has its own prefix.
void preferInBoth(const std::string& name, const std::string& value) {
  if (!variable(("OMPI_MCA_" + name).c_str()).empty()) return;
  prefer("OMPI_MCA_" + name, value);
  prefer("PRTE_MCA_" + name, value);
}

fs::path onSearchPath(const std::string& name) {
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path path = fs::path(folder) / name; access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

/// That of the library in use, since the PATH may have another MPI's, or none.
std::string findMpirun(const MpiLibrary& library) {
  std::error_code absent;
  const fs::path folder = fs::canonical(library.path, absent).parent_path();
  // Debian's library is a level deeper, and its "mpirun" may be MPICH's.
  for (const char* name : {"../bin/mpirun", "../../bin/mpirun.openmpi"}) {
    const fs::path own = (folder / name).lexically_normal();
    if (folder.empty() || !fs::exists(own, absent)) continue;
    // Called by its full path, mpirun puts its folder at the front of the ranks' PATH.
    return fs::equivalent(own, onSearchPath("mpirun"), absent) ? "mpirun" : own.native();
  }
  return "mpirun";
}

Words mpirun(int ranks) {
  const MpiLibrary library = MpiLibrary::loaded();
  // Unbound, so that two jobs on a host do not share one core.
  const Words words{findMpirun(library),
                    "--allow-run-as-root",
                    "--oversubscribe",
                    "--bind-to",
                    "none",
                    "--stdin",
                    "none",
                    "-np",
                    std::to_string(ranks)};
  // Version 5 holds back an unfinished line, and may then write it to the other stream.
  return library.majorVersion < 5 ? words : words + Words{"--output", ":raw"};
}

int socketOption(const Descriptor& socket, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.get(), SOL_SOCKET, name, &value, &size);
  return value;
}

}  // namespace

Words mpirunHere(int ranks) {
  // Inside a scheduler's allocation, mpirun would otherwise spread over all of it.
  preferInBoth("ras", "^slurm,tm,pbs,lsf,gridengine,alps");
  preferInBoth("plm", "^slurm,tm,lsf,alps");
  // Listing the machine's devices is a third of MPI's start, and of no use on one host.
  prefer("HWLOC_PLUGINS_PATH", "/dev/null");
  prefer("HWLOC_COMPONENTS", "-linuxio");
  return mpirun(ranks);
}

Words mpirunOverSsh(int ranks, const std::string& hostFile, const Words& shell, int patience) {
  for (const char* name : {kShellIn4, kShellIn5})
    setenv(name, boost::join(shell, " ").c_str(), /*replace=*/1);
  preferInBoth("oob_tcp_keepalive_time", std::to_string(patience));
  preferInBoth("oob_tcp_keepalive_intvl", "5");
  preferInBoth("oob_tcp_keepalive_probes", "3");
  // Without these, "node1.east" and "node1.west" are one host, which ssh may not know.
  prefer("OMPI_MCA_orte_keep_fqdn_hostnames", "1");
  prefer("PRTE_MCA_prte_keep_fqdn_hostnames", "1");
  // Version 4's usual way of shortening a list of hosts garbles some names.
  prefer("OMPI_MCA_regx", "naive");
  return mpirun(ranks) + Words{"--map-by", "node", "--hostfile", hostFile};
}

Words chosenRemoteShell() {
  const std::string shell = variable(kShellIn5);
  return wordsIn(shell.empty() ? variable(kShellIn4) : shell);
}

void shareCores() { prefer("OMPI_MCA_mpi_yield_when_idle", "1"); }

void confineToLoopback(pid_t mpirun) {
  // The same on every architecture, and missing from the headers of older systems.
  constexpr long kPidfdOpen = 434;
  constexpr long kPidfdGetfd = 438;
  constexpr std::string_view kLoopback = "lo";
  const Descriptor process(static_cast<int>(syscall(kPidfdOpen, mpirun, 0)));
  for (const auto& [inode, number] : socketsOf(mpirun)) {
    const Descriptor socket(static_cast<int>(syscall(kPidfdGetfd, process.get(), number, 0)));
    if (socketOption(socket, SO_ACCEPTCONN) != 0 && socketOption(socket, SO_DOMAIN) != AF_UNIX)
      setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, kLoopback.data(), kLoopback.size());
  }
}

}  // namespace iskra::launch
