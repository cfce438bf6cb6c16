#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text/scalars.hpp"

namespace iskra::io {
namespace {

bool isDigit(char next) { return next >= '0' && next <= '9'; }

bool equalsLower(std::string_view text, std::string_view lower) {
  return std::ranges::equal(
      text, lower, [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool skipLast(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trimSpaces(text.substr(0, text.size() - suffix.size()));
  return true;
}

std::size_t leadingDigits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
}

/// A number without a sign or groups.
std::optional<Number> parsePlain(std::string_view text, char decimal, bool negative) {
  Number number;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto [end, error] =
      fast_float::from_chars_advanced(text.begin(), text.end(), number.value, options);
  if (error == std::errc::invalid_argument || end != text.end() || text.front() == '-' ||
      text.back() == ')')
    return std::nullopt;
  const std::size_t digits = leadingDigits(text);
  // "12E345" is a code, if it is too large to be a number.
  number.overflows = digits > 0 && std::isinf(number.value);
  number.padded =
      digits > 1 && text.front() == '0' && text.substr(digits, 1) != std::string_view(&decimal, 1);
  if (negative) number.value = -number.value;
  if (digits < text.size()) return number;
  std::uint64_t size = 0;
  const bool fits = std::from_chars(text.begin(), text.end(), size).ec == std::errc() &&
                    size <= std::uint64_t{INT64_MAX} + (negative ? 1 : 0);
  if (fits) number.integer = static_cast<std::int64_t>(negative ? 0 - size : size);
  number.overflows = !fits;
  return number;
}

/// `text` without its thousands separators, if they are all alike and in the right places.
std::optional<std::string> ungroup(std::string_view text, char decimal) {
  const std::size_t first = leadingDigits(text);
  if (first < 1 || first > 3 || text.front() == '0') return std::nullopt;
  std::string plain(text.substr(0, first));
  text.remove_prefix(first);
  for (const std::string_view mark :
       {decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (!text.starts_with(mark)) continue;
    while (skip(text, mark)) {
      if (leadingDigits(text) != 3) return std::nullopt;
      plain += text.substr(0, 3);
      text.remove_prefix(3);
    }
    if (!text.empty() && text.front() != decimal) return std::nullopt;
    return plain.append(text);
  }
  return std::nullopt;
}

unsigned skipCurrency(std::string_view& text) {
  unsigned bit = 1;
  for (const std::string_view sign : {"$", "\u20ac", "\u00a3", "\u00a5"}) {
    if (skipLast(text, sign) || skip(text, sign)) {
      text = trimSpaces(text);
      return bit;
    }
    bit *= 2;
  }
  return 0;
}

/// Brackets around the number, or a minus after it.
bool skipDebit(std::string_view& text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return skipLast(text, "-");
  text = trimSpaces(text.substr(1, text.size() - 2));
  return true;
}

/// "#DIV/0!" and "#NAME?" in any language, LibreOffice's "Err:502", and a cell too narrow to show.
bool isSpreadsheetError(std::string_view text) {
  if (skip(text, "Err:")) return text.size() == 3 && leadingDigits(text) == 3;
  if (!skip(text, "#") || text.size() < 2) return false;
  const bool isShouted = std::ranges::none_of(
      text, [](char next) { return next == ' ' || (next >= 'a' && next <= 'z'); });
  return text.ends_with('!') || text.ends_with('?')
             ? isShouted
             : text.find_first_not_of('#') == std::string_view::npos;
}

}  // namespace

std::string_view trimSpaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (;;) {
    if (text.empty()) return text;
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else if (!skip(text, kNoBreakSpace)) {
      return text;
    }
  }
}

bool isMissingMarker(std::string_view text) {
  constexpr std::array<std::string_view, 18> kMarkers{
      "na",   "n/a", "n.a.", "#n/a", "#nv", "#n/d", "<na>", "null",   "(null)",
      "none", "nil", "\\n",  "?",    ".",   "-",    "--",   "\u2013", "\u2014"};
  return isSpreadsheetError(text) || std::ranges::any_of(kMarkers, [&](std::string_view marker) {
           return equalsLower(text, marker);
         });
}

std::optional<Number> parseNumber(std::string_view text, char decimal, bool formatted) {
  bool negative = skip(text, "-") || skip(text, "\u2212");
  const bool hasSign = negative || skip(text, "+");
  if (text.empty()) return std::nullopt;
  std::optional<Number> number = parsePlain(text, decimal, negative);
  if (number || !formatted) return number;

  // A sign may stand inside the currency sign or outside it.
  bool isDebit = !hasSign && skipDebit(text);
  const bool isPercent = skipLast(text, "%");
  const unsigned currency = isPercent ? 0 : skipCurrency(text);
  if (currency != 0 && !hasSign && !isDebit) {
    negative = skip(text, "-");
    isDebit = !negative && skipDebit(text);
  }
  const std::optional<std::string> ungrouped = ungroup(text, decimal);
  const bool hasDigits = !text.empty() && (isDigit(text.back()) || text.back() == decimal);
  if (!hasDigits || (!ungrouped && !isDebit && !isPercent && currency == 0)) return std::nullopt;
  if (ungrouped) text = *ungrouped;
  // An exponent gives the double nearest to 1.1%, which dividing by 100 would not.
  number = isPercent ? parsePlain(std::string(text) + "e-2", decimal, negative || isDebit)
                     : parsePlain(text, decimal, negative || isDebit);
  if (!number) return std::nullopt;
  number->grouped = ungrouped.has_value();
  number->currency = currency;
  number->isPercent = isPercent;
  number->isDebit = isDebit;
  return number;
}

template <typename T>
std::optional<T> parseBare(std::string_view text) {
  if (text.empty() || !isDigit(text.back())) return std::nullopt;
  T value = 0;
  const auto [end, error] = [&] {
    if constexpr (std::is_integral_v<T>) {
      return std::from_chars(text.begin(), text.end(), value);
    } else {
      return fast_float::from_chars(text.begin(), text.end(), value);
    }
  }();
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}
template std::optional<double> parseBare(std::string_view);
template std::optional<std::int64_t> parseBare(std::string_view);

std::size_t countCharacters(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::size_t characterOffset(std::string_view text, std::size_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if ((text[offset] & 0xC0) != 0x80 && index-- == 0) return offset;
  }
  return text.size();
}

}  // namespace iskra::io
