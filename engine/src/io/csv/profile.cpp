#include "io/csv/profile.hpp"

#include <cmath>

#include "io/scalars.hpp"
#include "iskra/base/key.hpp"

namespace iskra::io::csv {
namespace {

void keepFirst(std::optional<Example>& example, std::int64_t line, std::string_view text) {
  constexpr std::size_t kLongest = 100;
  if (!example) example = Example{0, line, std::string(text.substr(0, kLongest))};
}

unsigned ways(bool first, bool second) {
  return (first ? unsigned{Readings::kFirst} : 0) | (second ? unsigned{Readings::kSecond} : 0);
}

bool addNumber(std::string_view text, std::int64_t line, bool commaDelimited, Profile& profile) {
  Readings& decimals = profile.decimals;
  const auto point = parseNumber(text, '.', true);
  // Between commas, an unquoted "1.234" is no thousand.
  const bool plainFraction =
      point && !point->integer && !point->grouped && text.find('.') != std::string_view::npos;
  const bool settled = plainFraction && (commaDelimited || decimals.possible == Readings::kFirst);
  const auto comma = settled ? std::nullopt : parseNumber(text, ',', true);
  if (!point && !comma) return false;
  decimals.possible &= ways(point.has_value(), comma.has_value());
  decimals.fractional |= ways(point && !point->integer, comma && !comma->integer);
  decimals.grouped |= ways(point && point->grouped, comma && comma->grouped);
  if (point && comma && point->value != comma->value && !std::isnan(point->value))
    keepFirst(decimals.ambiguous, line, text);
  profile.currencies |= (point ? point : comma)->currency;
  // A code such as "007" is a number only in a column that is said to hold numbers.
  if ((!point || point->isCode) && (!comma || comma->isCode)) return false;
  ++profile.numbers;
  return true;
}

/// A number with a unit, or marked as an accountant marks a negative one: "(12)" or "12-".
bool hasUnit(std::string_view text) {
  constexpr std::size_t kLongestUnit = 4;
  if (text.starts_with('(') && text.ends_with(')'))
    return parseNumber(text.substr(1, text.size() - 2), '.', true).has_value();
  const std::size_t end =
      text.ends_with('%') || text.ends_with('-') ? text.size() - 1 : text.rfind(' ');
  return end < text.size() && text.size() - end <= kLongestUnit + 1 &&
         parseNumber(trimSpaces(text.substr(0, end)), '.', true);
}

bool addMoment(std::string_view text, std::int64_t line, Profile& profile) {
  const auto monthFirst = parseMoment(text, false);
  const bool yearFirst = monthFirst && text[4] == '-' && text[1] != '-' && text[2] != '-';
  const auto dayFirst = yearFirst ? monthFirst : parseMoment(text, true);
  if (!monthFirst && !dayFirst) return false;
  profile.dayOrders.possible &= ways(monthFirst.has_value(), dayFirst.has_value());
  if (monthFirst && dayFirst && monthFirst->micros != dayFirst->micros)
    keepFirst(profile.dayOrders.ambiguous, line, text);
  profile.hasTime = profile.hasTime || (monthFirst ? monthFirst : dayFirst)->hasTime;
  ++profile.moments;
  return true;
}

}  // namespace

void Profile::merge(const Profile& later,
                    std::optional<std::pair<std::size_t, std::int64_t>> fileAndFirstLine) {
  const auto keep = [&](std::optional<Example>& own, const std::optional<Example>& other) {
    if (own || !other) return;
    own = other;
    if (!fileAndFirstLine) return;
    own->file = fileAndFirstLine->first;
    own->line += fileAndFirstLine->second;
  };
  numbers += later.numbers;
  moments += later.moments;
  booleans += later.booleans;
  markers += later.markers;
  others += later.others;
  withUnits += later.withUnits;
  currencies |= later.currencies;
  plainText = plainText || later.plainText;
  hasTime = hasTime || later.hasTime;
  for (const auto member : {&Profile::decimals, &Profile::dayOrders}) {
    (this->*member).possible &= (later.*member).possible;
    (this->*member).fractional |= (later.*member).fractional;
    (this->*member).grouped |= (later.*member).grouped;
    keep((this->*member).ambiguous, (later.*member).ambiguous);
  }
  keep(firstMarker, later.firstMarker);
  keep(firstNonNumber, later.firstNonNumber);
  keep(firstNonMoment, later.firstNonMoment);
}

/// Counts a cell that tells nothing new, if it is one.
[[gnu::always_inline]] inline bool Profiler::addFamiliar(std::string_view text,
                                                         Profile& profile) const {
  if (nullValue_ && sameText(text, *nullValue_)) return true;
  if (profile.moments > 0) {
    const unsigned orders = profile.dayOrders.possible;
    if (const auto moment = parseFixedMoment(
            text, orders == Readings::kBoth ? std::nullopt
                                            : std::optional(orders == Readings::kSecond))) {
      profile.hasTime = profile.hasTime || moment->hasTime;
      ++profile.moments;
      return true;
    }
  }
  const bool isBoolean = profile.booleans > 0 && parseBoolean(text);
  const bool isMarker = profile.firstMarker && sameText(text, profile.firstMarker->text);
  profile.booleans += isBoolean ? 1 : 0;
  profile.markers += isMarker ? 1 : 0;
  return isBoolean || isMarker;
}

void Profiler::addCell(std::string_view raw, std::int64_t line, Profile& profile) {
  const std::string_view text = trimSpaces(Cell(raw, unescaped_).text);
  if (text.empty() || text == nullValue_) return;
  const bool likelyMoment = profile.moments > profile.numbers;
  if (likelyMoment && addMoment(text, line, profile))
    return keepFirst(profile.firstNonNumber, line, text);
  if (addNumber(text, line, delimiter_ == ',', profile))
    return keepFirst(profile.firstNonMoment, line, text);
  if (isMissingMarker(text)) {
    ++profile.markers;
    return keepFirst(profile.firstMarker, line, text);
  }
  keepFirst(profile.firstNonNumber, line, text);
  if (!likelyMoment && addMoment(text, line, profile)) return;
  keepFirst(profile.firstNonMoment, line, text);
  profile.withUnits += hasUnit(text) ? 1 : 0;
  ++(parseBoolean(text) ? profile.booleans : profile.others);
}

void Profiler::add(const RowReader& reader, std::span<const Interest> interests,
                   std::span<Profile> profiles) {
  std::vector<std::size_t> indices;
  std::vector<Decimals> columns;
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    Profile& profile = profiles[index];
    if (interests[index] == Interest::kNone || profile.plainText) continue;
    Decimals column{reader.column(index),
                    profile.decimals.possible == Readings::kSecond ? ',' : '.'};
    column.fractions = profile.decimals.fractional != 0;
    if (profile.moments + profile.booleans > 0 && profile.numbers == 0) {
      column.found = kOther;
      std::ranges::fill(column.shapes, kOther);
      addColumn(reader, column, interests[index], profile);
    } else {
      indices.push_back(index);
      columns.push_back(std::move(column));
    }
  }
  readDecimals(columns);
  for (std::size_t i = 0; i < columns.size(); ++i)
    addColumn(reader, columns[i], interests[indices[i]], profiles[indices[i]]);
}

void Profiler::addColumn(const RowReader& reader, const Decimals& column, Interest interest,
                         Profile& profile) {
  constexpr std::int64_t kEnoughText = 32;
  const Cells& cells = column.cells;
  const unsigned way = column.point == ',' ? Readings::kSecond : Readings::kFirst;
  // A plain number adds nothing new once one like it has been seen.
  const auto routine = [&] {
    const bool settled =
        profile.decimals.possible == way && (profile.decimals.fractional & way) != 0;
    return !profile.firstNonMoment ? kEmpty
           : settled               ? kEmpty | kWhole | kFraction
                                   : kEmpty | kWhole;
  };
  unsigned skipped = routine();
  if ((column.found & ~skipped) == 0) {
    profile.numbers +=
        static_cast<std::int64_t>(cells.size) -
        ((column.found & kEmpty) != 0 ? std::ranges::count(column.shapes, kEmpty) : 0);
    return;
  }
  std::int64_t numbers = 0;
  for (std::size_t row = 0; row < cells.size; ++row) {
    if ((column.shapes[row] & skipped) != 0) {
      numbers += column.shapes[row] != kEmpty ? 1 : 0;
    } else if (!addFamiliar(cells.bare(row), profile)) {
      addCell(cells.raw(row), reader.lineOf(row), profile);
      skipped = routine();
      profile.plainText = interest == Interest::kUntilText && profile.others >= kEnoughText &&
                          4 * profile.others > profile.values() + numbers;
      if (profile.plainText) break;
    }
  }
  profile.numbers += numbers;
}

}  // namespace iskra::io::csv
