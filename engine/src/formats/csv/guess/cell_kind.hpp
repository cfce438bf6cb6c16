#pragma once

#include <span>
#include <string>
#include <string_view>

/// This folder holds every guess that the CSV reader makes. The scanner and the row reader make
/// none.
namespace iskra::io::csv {

/// What one cell looks like, in any notation. `kYear` is a number that is as likely a column's
/// name.
enum class CellKind { kEmpty, kMissing, kText, kNumber, kYear, kDate, kBoolean };

/// `text` has no padding or quotes.
CellKind kindOf(std::string_view text, std::span<const std::string> nullValues = {});

/// A number, date or boolean.
inline bool isTyped(CellKind kind) { return kind > CellKind::kText; }

}  // namespace iskra::io::csv
