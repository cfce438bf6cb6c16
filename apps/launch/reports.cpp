#include "launch/reports.hpp"

#include <fmt/format.h>

#include <sstream>

namespace iskra::launch {
namespace {

constexpr char kSeparator = '\x1e';

std::string markOf(std::string_view run) { return fmt::format("{}{} ", kSeparator, run); }

}  // namespace

std::string Report::encode(std::string_view run) const {
  return fmt::format("{}{} {} {} {} {}\n", markOf(run), static_cast<char>(kind), rank, host, number,
                     message);
}

ReportReader::ReportReader(std::string_view run) : mark_(markOf(run)) {}

std::string ReportReader::read(std::string_view more, std::vector<Report>& reports) {
  pending_ += more;
  std::string text;
  std::string_view rest = pending_;
  while (!rest.empty()) {
    if (!rest.starts_with(std::string_view(mark_).substr(0, rest.size()))) {
      const std::string_view plain = rest.substr(0, rest.find(kSeparator, 1));
      text += plain;
      rest.remove_prefix(plain.size());
      continue;
    }
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) break;
    std::istringstream fields(std::string(rest.substr(mark_.size(), end - mark_.size())));
    Report report{static_cast<Report::Kind>(fields.get())};
    if (fields >> report.rank >> report.host >> report.number) {
      std::getline(fields >> std::ws, report.message);
      reports.push_back(std::move(report));
    }
    rest.remove_prefix(end + 1);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return text;
}

}  // namespace iskra::launch
