// Times the TPC-H queries, and prints a line of JSON for each. compare.py runs it beside the peers.
#include <fmt/ranges.h>

#include <charconv>
#include <chrono>

#include "tpch.hpp"

namespace iskra::tpch {
namespace {

constexpr std::string_view kUsage =
    "usage: iskra-tpch FOLDER [--repeat COUNT] [--no-rows] [--explain] [QUERY_NUMBER...]";

struct Options {
  std::string folder;
  std::vector<int> queries{};
  int repeat = 3;
  bool printsRows = true;
  bool explains = false;
};

int positiveNumber(std::string_view text) {
  int number = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1)
    fail("'{}' is neither an option nor a positive number; {}", text, kUsage);
  return number;
}

Options parseOptions(std::span<char*> arguments, const Queries& known) {
  if (arguments.empty()) fail("{}", kUsage);
  Options options{arguments[0]};
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word == "--explain") {
      options.explains = true;
    } else if (word == "--no-rows") {
      options.printsRows = false;
    } else if (word == "--repeat" && i + 1 < arguments.size()) {
      options.repeat = positiveNumber(arguments[++i]);
    } else if (!known.contains(options.queries.emplace_back(positiveNumber(word)))) {
      fail("there is no query {}; they go from 1 to {}", word, known.size());
    }
  }
  if (options.queries.empty())
    std::ranges::copy(std::views::keys(known), std::back_inserter(options.queries));
  return options;
}

/// Collective, so that the slowest rank counts.
std::chrono::steady_clock::time_point now(const Context& sc) {
  sc.job().comm().agree({"the clock"});
  return std::chrono::steady_clock::now();
}

/// Every cell is a string, so that decimals stay exact. TPC-H's text is printable ASCII, which
/// {fmt} quotes as JSON does.
std::string toJson(const std::vector<Row>& rows) {
  std::vector<std::string> lists;
  for (const Row& row : rows) {
    std::vector<std::string> cells;
    for (const Value& cell : row)
      cells.push_back(cell.isNull() ? "null" : fmt::format("{:?}", cell.toString()));
    lists.push_back(fmt::format("[{}]", fmt::join(cells, ", ")));
  }
  return fmt::format("[{}]", fmt::join(lists, ", "));
}

void measure(const Context& sc, int number, FunctionRef<DataFrame()> query,
             const Options& options) {
  auto best = std::chrono::duration<double>::max();
  std::vector<Row> rows;
  for (int attempt = 0; attempt < options.repeat; ++attempt) {
    rows.clear();
    const auto start = now(sc);
    rows = query().collect();
    best = std::min<std::chrono::duration<double>>(best, now(sc) - start);
  }
  const std::string explanation = options.explains ? query().explainString(true) : "";
  if (!sc.isRoot()) return;
  fmt::print("{{\"query\": \"q{}\", \"seconds\": {:.6f}, \"count\": {}{}}}\n{}", number,
             best.count(), rows.size(), options.printsRows ? ", \"rows\": " + toJson(rows) : "",
             explanation);
  std::fflush(stdout);
}

}  // namespace
}  // namespace iskra::tpch

int main(int argc, char** argv) {
  using namespace iskra::tpch;
  return iskra::run(argc, argv, [&](const iskra::Context& sc) {
    Queries queries = queries1To11();
    queries.merge(queries12To22());
    const Options options = parseOptions({argv + 1, argv + argc}, queries);
    const Tables tables = loadTables(sc, options.folder);
    for (const int number : options.queries)
      measure(
          sc, number, [&] { return queries.at(number)(tables); }, options);
  });
}
