#include "launch/links.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace iskra::launch {
namespace {

std::string spell(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, address, text.data(), text.size());
  constexpr std::string_view kMapped = "::ffff:";
  const std::string_view all(text.data());
  return std::string(all.substr(all.starts_with(kMapped) ? kMapped.size() : 0));
}

/// The kernel prints an address as one or four words of its memory, in hexadecimal, and the port.
std::string addressIn(const std::string& field) {
  constexpr std::size_t kDigits = 8;
  std::array<std::uint32_t, 4> words{};
  const std::size_t count = std::min(field.find(':') / kDigits, words.size());
  for (std::size_t i = 0; i < count; ++i)
    words[i] = static_cast<std::uint32_t>(std::stoul(field.substr(i * kDigits, kDigits), {}, 16));
  return spell(count == 1 ? AF_INET : AF_INET6, words.data());
}

struct Connection {
  std::uint64_t inode;
  std::string peer;
  /// Retransmissions and probes since the last answer.
  int tries;
};

std::vector<Connection> unansweredConnections() {
  enum Column { kPeer = 2, kRetransmissions = 6, kProbes = 8, kInode = 9 };
  std::vector<Connection> found;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    std::string line;
    for (std::getline(lines, line); std::getline(lines, line);) {
      const Words row = wordsIn(line);
      if (row.size() <= kInode) continue;
      const int tries = std::stoi(row[kRetransmissions], {}, 16) + std::stoi(row[kProbes]);
      if (tries > 0) found.push_back({std::stoull(row[kInode]), addressIn(row[kPeer]), tries});
    }
  }
  return found;
}

}  // namespace

Words LinkWatch::silentPeers(double seconds) {
  // Fewer can be seen again and again on a link that only loses some packets.
  constexpr int kFewestTries = 3;
  const double now = monotonicSeconds();
  std::map<std::uint64_t, Stall> stalls;
  std::map<std::uint64_t, std::string> silent;
  for (const auto& [inode, peer, tries] : unansweredConnections()) {
    const auto known = stalls_.find(inode);
    const double since =
        known != stalls_.end() && known->second.tries <= tries ? known->second.since : now;
    stalls[inode] = {since, tries};
    if (now - since >= seconds && tries >= kFewestTries) silent[inode] = peer;
  }
  stalls_ = std::move(stalls);
  if (silent.empty()) return {};
  Words peers;
  for (const pid_t process : descendantsOf(ancestor_)) {
    for (const auto& [inode, number] : socketsOf(process)) {
      if (silent.contains(inode)) peers.push_back(silent[inode]);
    }
  }
  return peers;
}

Words ownAddresses() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return {};
  Words addresses;
  for (const ifaddrs* next = interfaces; next != nullptr; next = next->ifa_next) {
    const sockaddr* const address = next->ifa_addr;
    if (address == nullptr) continue;
    if (address->sa_family == AF_INET)
      addresses.push_back(spell(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr));
    if (address->sa_family == AF_INET6) {
      addresses.push_back(
          spell(AF_INET6, &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr));
    }
  }
  freeifaddrs(interfaces);
  return addresses;
}

std::vector<Host> avoiding(std::vector<Link> broken, std::vector<Host> hosts) {
  const auto isLeft = [&](const std::string& name) {
    return std::ranges::count(hosts, name, &Host::ownName) > 0;
  };
  const auto breaksAt = [&](const Host& host) {
    return std::ranges::count(broken, host.ownName, &Link::first) +
           std::ranges::count(broken, host.ownName, &Link::second);
  };
  for (;;) {
    std::erase_if(broken,
                  [&](const Link& link) { return !isLeft(link.first) || !isLeft(link.second); });
    if (broken.empty()) return hosts;
    // Among equals, the one with the fewest slots, and then the last.
    const auto worst = std::ranges::max_element(hosts, {}, [&](const Host& host) {
      return std::tuple(breaksAt(host), -host.slots, &host);
    });
    fmt::print(stderr, "warning: host {} cannot reach all the others, and is left out\n",
               worst->name);
    hosts.erase(worst);
  }
}

}  // namespace iskra::launch
