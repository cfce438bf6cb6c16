#include "formats/csv/guess/cell_kind.hpp"

#include <cmath>

#include "base/text/scalars.hpp"

namespace iskra::io::csv {

CellKind kindOf(std::string_view text, std::span<const std::string> nullValues) {
  using enum CellKind;
  if (text.empty()) return kEmpty;
  if (std::ranges::find(nullValues, text) != nullValues.end()) return kMissing;
  if (text.size() != 4 && parseBare<double>(text)) return kNumber;
  const bool hasDigit =
      std::ranges::any_of(text, [](char next) { return next >= '0' && next <= '9'; });
  auto number = parseNumber(text, '.', hasDigit);
  if (!number && hasDigit) number = parseNumber(text, ',', true);
  if (number && !std::isfinite(number->value)) return kMissing;
  if (number)
    return text.size() == 4 && number->integer >= 1800 && number->integer <= 2100 ? kYear : kNumber;
  if (isMissingMarker(text)) return kMissing;
  if (hasDigit && (parseMoment(text, true) || parseMoment(text, false))) return kDate;
  return parseBoolean(text) ? kBoolean : kText;
}

}  // namespace iskra::io::csv
