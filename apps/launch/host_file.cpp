#include "launch/host_file.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <map>
#include <optional>
#include <sstream>

#include "iskra/base/error.hpp"
#include "iskra/detail/store/file.hpp"

namespace iskra::launch {
namespace {

// ssh would read a leading dash as an option.
bool isHostName(std::string_view name) {
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, [](unsigned char next) {
    return std::isalnum(next) != 0 ||
           std::string_view(".-_@").find(static_cast<char>(next)) != std::string::npos;
  });
}

std::optional<Host> parseLine(std::string line) {
  boost::replace_first(line, ":", " slots=");
  boost::replace_all(line, "=", " = ");
  std::istringstream words(line);
  Host host;
  words >> host.name;
  if (!isHostName(host.name)) return std::nullopt;
  for (std::string key; words >> key;) {
    std::string equals;
    std::string number;
    words >> equals >> number;
    int count = 0;
    const char* const end = number.data() + number.size();
    if (equals != "=" || std::from_chars(number.data(), end, count).ptr != end || count < 1 ||
        count > kMostRanks)
      return std::nullopt;
    const bool isLimit = boost::iequals(key, "max_slots") || boost::iequals(key, "max-slots");
    if (!isLimit && !boost::iequals(key, "slots")) return std::nullopt;
    if (!isLimit || host.slots == 0) host.slots = count;
  }
  return host;
}

}  // namespace

std::vector<Host> readHostFile(const std::string& path) {
  std::string text = readFile(path);
  boost::replace_all(text, "\xEF\xBB\xBF", "");
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  std::vector<Host> hosts;
  std::map<std::string, std::size_t> positions;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    line.erase(std::min(line.find('#'), line.size()));
    if (line.find_first_not_of(" \t") == std::string::npos) continue;
    const std::optional<Host> host = parseLine(line);
    if (!host) {
      fail("{}, line {}: {} is not a host; write one a line, as in 'node1 slots=8', in plain text",
           printable(path), number, inQuotes(line));
    }
    if (const auto [known, isNew] = positions.emplace(host->name, hosts.size()); isNew) {
      hosts.push_back(*host);
    } else {
      int& slots = hosts[known->second].slots;
      slots = std::min(std::max(slots, 1) + std::max(host->slots, 1), kMostRanks);
    }
  }
  if (hosts.empty())
    fail("{} names no hosts; write one a line, as in 'node1 slots=8'", printable(path));
  return hosts;
}

}  // namespace iskra::launch
