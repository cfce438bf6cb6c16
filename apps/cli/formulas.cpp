#include "formulas.hpp"

#include <algorithm>
#include <string>

#include "iskra/detail/base/unicode.hpp"

namespace iskra::cli {
namespace {

/// For a text that starts with a printable ASCII character. A sign starts a formula unless a
/// number, in any dialect, is all that follows.
bool startsFormula(std::string_view text) {
  if (text.starts_with('=') || text.starts_with('@')) return true;
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  std::string_view rest = text.substr(1);
  for (const std::string_view unit : {"%", "\u20ac", "\u00a3"}) {
    if (rest.starts_with(unit) && unit != "%") rest.remove_prefix(unit.size());
    if (rest.ends_with(unit)) rest.remove_suffix(unit.size());
  }
  const auto signFollows = [](char before, char next) {
    return (next == '+' || next == '-') && (before | 0x20) != 'e';
  };
  return rest != "inf" && rest != "Inf" && rest != "Infinity" &&
         (rest.find_first_not_of("0123456789.,eE+- $") != std::string_view::npos ||
          rest.find_first_of("eE") == 0 ||
          std::ranges::adjacent_find(rest, signFollows) != rest.end());
}

}  // namespace

bool looksLikeFormula(std::string_view text) {
  const auto isBlank = [](unsigned char next) { return next <= ' ' || next == 0x7F; };
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  // These start Unicode's other spaces, its invisible characters, and the full-width signs.
  const bool mayHideASign = text.starts_with('\xC2') || text.starts_with('\xE2') ||
                            text.starts_with("\xE3\x80") || text.starts_with('\xEF');
  return startsFormula(mayHideASign ? caselessForm(text) : text);
}

}  // namespace iskra::cli
