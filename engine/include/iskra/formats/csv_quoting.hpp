#pragma once

#include <cstdint>

namespace iskra {

/// How a CSV file writes a quote inside a quoted cell.
enum class CsvQuoting : std::uint8_t {
  /// As two quotes, by RFC 4180.
  kDoubled,
  /// After a backslash, as Spark does. A backslash is then written as two.
  kBackslash,
  /// No cell is quoted: a quote is a character like any other.
  kNone
};

}  // namespace iskra
