#pragma once

#include <fmt/ranges.h>

#include "iskra/frame/data_frame.hpp"
#include "iskra/frame/functions.hpp"
#include "support/support.hpp"

namespace iskra::test {

namespace F = functions;

/// One column with the numbers from 0 to `count` - 1.
inline DataFrame numbers(const Context& context, const std::string& name, std::int64_t count) {
  return createDataFrame(context.range(count).map([](std::int64_t i) { return std::tuple(i); }),
                         {name});
}

/// Such as "[1,a] [2,NULL]".
inline std::string textOf(const DataFrame& table) {
  Names rows;
  for (const Row& row : table.collect()) rows.push_back(row.toString());
  return fmt::format("{}", fmt::join(rows, " "));
}

}  // namespace iskra::test
