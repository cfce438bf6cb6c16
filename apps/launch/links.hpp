#pragma once

#include <map>

#include "launch/host_file.hpp"
#include "launch/process.hpp"

/// Breaks in the network between two hosts that both still reach the launcher.
namespace iskra::launch {

/// Finds a break by what the kernel says of the ranks' own TCP connections, so it sends nothing. A
/// peer's kernel answers however busy its rank is.
class LinkWatch {
 public:
  /// Watches the descendants of `ancestor`.
  explicit LinkWatch(pid_t ancestor) : ancestor_(ancestor) {}

  /// The addresses that have acknowledged nothing in all the calls of the last `seconds`.
  Words silentPeers(double seconds);

 private:
  struct Stall {
    double since;
    int tries;
  };

  pid_t ancestor_;
  /// By the socket's inode.
  std::map<std::uint64_t, Stall> stalls_;
};

/// This host's, spelled as `LinkWatch` spells them.
Words ownAddresses();

/// Two hosts, by the names that they give themselves.
using Link = std::pair<std::string, std::string>;

/// Leaves out few hosts, with a warning for each, so that no broken link joins two of the rest.
std::vector<Host> avoiding(std::vector<Link> broken, std::vector<Host> hosts);

}  // namespace iskra::launch
