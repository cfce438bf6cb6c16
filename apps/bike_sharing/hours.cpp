#include "hours.hpp"

#include <fast_float/fast_float.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/container/small_vector.hpp>
#include <filesystem>

#include "iskra/iskra.hpp"

namespace bike {
namespace {

using iskra::fail;
using iskra::inQuotes;
using Cells = boost::container::small_vector<std::string_view, 24>;

/// The columns that are used, and where the published file has them.
constexpr std::array<std::pair<std::string_view, std::size_t>, 13> kColumns{{{"season", 2},
                                                                             {"yr", 3},
                                                                             {"mnth", 4},
                                                                             {"hr", 5},
                                                                             {"holiday", 6},
                                                                             {"weekday", 7},
                                                                             {"workingday", 8},
                                                                             {"weathersit", 9},
                                                                             {"temp", 10},
                                                                             {"atemp", 11},
                                                                             {"hum", 12},
                                                                             {"windspeed", 13},
                                                                             {"cnt", 16}}};
constexpr std::size_t kPublishedWidth = 17;
constexpr int kLargestCategory = 9999;

std::string_view trimmed(std::string_view cell) {
  const auto isPadding = [](char next) { return next == ' ' || next == '"' || next == '\t'; };
  while (!cell.empty() && isPadding(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && isPadding(cell.back())) cell.remove_suffix(1);
  return cell;
}

/// Empty cells at the end are dropped, so a blank row has none.
Cells split(std::string_view line, char separator) {
  Cells cells;
  bool inQuotedCell = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') inQuotedCell = !inQuotedCell;
    if (line[i] != separator || inQuotedCell) continue;
    cells.push_back(trimmed(line.substr(start, i - start)));
    start = i + 1;
  }
  cells.push_back(trimmed(line.substr(start)));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> toNumber(std::string_view cell) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(cell.begin(), cell.end(), value);
  return error == std::errc() && end == cell.end() && std::isfinite(value) ? std::optional(value)
                                                                           : std::nullopt;
}

/// How one file is laid out.
class Parser {
 public:
  /// Looks for the header among the first lines. Without one, the layout is the published one.
  Parser(const std::string& path, const std::vector<std::string>& head)
      : name_(iskra::printable(path)) {
    for (std::size_t line = 0; line < head.size(); ++line) {
      for (const char separator : {',', ';', '\t', '|'}) {
        const Cells cells = split(head[line], separator);
        const bool isHeader = std::ranges::count_if(kColumns, [&](const auto& column) {
                                return find(cells, column.first) < cells.size();
                              }) > 2;
        if (!isHeader && (cells.size() != kPublishedWidth || !toNumber(cells.back()))) continue;
        separator_ = separator;
        if (isHeader) useHeader(cells, static_cast<std::int64_t>(line));
        return;
      }
    }
  }

  std::optional<Hour> operator()(const std::pair<std::string, std::int64_t>& numbered) const {
    const std::int64_t line = numbered.second + 1;
    const Cells cells = split(numbered.first, separator_);
    if (cells.empty() || line <= headerLine_) return std::nullopt;
    if (cells.size() != width_) {
      fail(
          "{}, line {}: there are {} cells, but a row of hour.csv has {}; complete or remove the "
          "line",
          name_, line, cells.size(), width_);
    }
    Hour hour;
    std::size_t column = 0;
    for (int& category : hour.categories) {
      const double value = number(cells, column, line);
      category = static_cast<int>(std::clamp<double>(value, 0, kLargestCategory));
      if (category != value) reject(cells, column, line, "a whole number from 0 to 9999");
      ++column;
    }
    for (double& value : hour.numbers) value = number(cells, column++, line);
    hour.count = number(cells, column, line);
    if (hour.count <= 0) reject(cells, column, line, "above 0, since the workflow takes its log");
    return hour;
  }

 private:
  static std::size_t find(const Cells& cells, std::string_view name) {
    return static_cast<std::size_t>(
        std::ranges::find_if(cells, [&](auto cell) { return boost::iequals(cell, name); }) -
        cells.begin());
  }

  void useHeader(const Cells& cells, std::int64_t index) {
    headerLine_ = index + 1;
    width_ = cells.size();
    for (auto& [name, position] : columns_) {
      position = find(cells, name);
      if (position == cells.size()) {
        fail(
            "{}, line {}: the header has no column '{}'; this workflow needs the UCI file hour.csv",
            name_, headerLine_, name);
      }
    }
  }

  double number(const Cells& cells, std::size_t column, std::int64_t line) const {
    const std::string_view cell = cells[columns_[column].second];
    if (const auto value = toNumber(cell)) return *value;
    // The weather is scaled from 0 to 1, so a comma there can only be a decimal one.
    std::string withPoint(cell);
    if (column >= Hour().categories.size() && column + 1 < columns_.size())
      std::ranges::replace(withPoint, ',', '.');
    if (const auto value = toNumber(withPoint)) return *value;
    reject(cells, column, line, "a number");
  }

  [[noreturn]] void reject(const Cells& cells, std::size_t column, std::int64_t line,
                           std::string_view rule) const {
    fail("{}, line {}: {} is {}, but must be {}; correct or remove the line", name_, line,
         columns_[column].first, inQuotes(cells[columns_[column].second]), rule);
  }

  std::string name_;
  char separator_ = ',';
  std::int64_t headerLine_ = 0;
  std::size_t width_ = kPublishedWidth;
  std::remove_const_t<decltype(kColumns)> columns_ = kColumns;
};

}  // namespace

iskra::Rdd<Hour> readHours(const iskra::Context& sc, const std::string& path) {
  constexpr int kLinesToHeader = 100;
  if (sc.onRoot([&] { return std::filesystem::is_directory(path); })) {
    fail("{} is a folder; give the path of hour.csv", iskra::printable(path));
  }
  const auto lines = sc.textFile(path);
  // Each line carries its number, so that an error can name it.
  return lines.zipWithIndex().flatMap(Parser(path, lines.take(kLinesToHeader)));
}

}  // namespace bike
