#include "formats/csv/profile.hpp"

#include <cmath>

#include "base/text/scalars.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra::io::csv {
namespace {
using enum Profile::Kind;

/// A cell's text and line.
struct Seen {
  std::string_view text;
  std::int64_t line;

  void keepIfFirst(std::optional<Example>& example) const {
    constexpr std::size_t kLongest = 100;
    if (!example) example = Example{0, line, std::string(text.substr(0, kLongest))};
  }

  void countAs(Profile::Kind kind, Profile& profile) const {
    ++profile.counts[kind];
    keepIfFirst(profile.firsts[kind]);
  }

  void suits(bool first, bool second, bool differs, Readings& readings) const {
    if (first != second || differs)
      keepIfFirst(!second ? readings.onlyFirst : !first ? readings.onlySecond : readings.ambiguous);
  }
};

void keepEarlier(std::optional<Example>& own, const std::optional<Example>& other) {
  if (other && (!own || *other < *own)) own = other;
}

void addMarker(std::string_view text, std::vector<std::string>& markers) {
  // Spellings of one marker differ in letter case, so a file could have very many.
  constexpr std::size_t kMost = 64;
  const auto place = std::lower_bound(markers.begin(), markers.end(), text);
  if (place == markers.end() || *place != text) markers.emplace(place, text);
  markers.resize(std::min(markers.size(), kMost));
}

unsigned ways(bool first, bool second) {
  return (first ? unsigned{Readings::kFirst} : 0) | (second ? unsigned{Readings::kSecond} : 0);
}

bool isDigit(char next) { return next >= '0' && next <= '9'; }

void addWhole(Seen cell, std::int64_t value, Profile& profile) {
  constexpr std::int64_t kLastExact = std::int64_t{1} << 53;
  if (value <= kLastExact && value >= -kLastExact) return;
  profile.hasLongWhole = true;
  // Large doubles are printed with zeros for the digits that they lack.
  if (value % 100 != 0 && static_cast<Int128>(static_cast<double>(value)) != value)
    cell.keepIfFirst(profile.firstInexact);
}

bool addNumber(Seen cell, Profile& profile) {
  const auto point = parseNumber(cell.text, '.', true);
  const bool settled = point && profile.decimals.onlyFirst && !point->integer &&
                       cell.text.find('.') != std::string_view::npos;
  const auto comma = settled ? std::nullopt : parseNumber(cell.text, ',', true);
  if (!point && !comma) return false;
  const Number& number = point ? *point : *comma;
  if (number.overflows) return false;
  if (std::isnan(number.value)) return cell.countAs(kNaN, profile), true;
  cell.suits(point.has_value(), comma.has_value(), point && comma && point->value != comma->value,
             profile.decimals);
  profile.currencies |= number.currency;
  if (number.isPercent) cell.keepIfFirst(profile.firstPercent);
  if (number.isDebit) cell.keepIfFirst(profile.firstDebit);
  if (number.padded && !number.isPercent) return cell.countAs(kPadded, profile), true;
  const unsigned fractional = ways(point && !point->integer, comma && !comma->integer);
  profile.fractional |= fractional;
  if (fractional != 0) cell.keepIfFirst(profile.firstFraction);
  profile.grouped |= ways(point && point->grouped, comma && comma->grouped);
  if (number.integer) addWhole(cell, *number.integer, profile);
  cell.countAs(kNumber, profile);
  return true;
}

bool hasUnit(std::string_view text) {
  constexpr std::size_t kLongestUnit = 4;
  const std::size_t end = text.rfind(' ');
  return end < text.size() && text.size() - end <= kLongestUnit + 1 &&
         parseNumber(trimSpaces(text.substr(0, end)), '.', true);
}

bool addMoment(Seen cell, Profile& profile) {
  const std::string_view text = cell.text;
  const auto monthFirst = parseMoment(text, false);
  const bool yearFirst = monthFirst && text[4] == '-' && text[1] != '-' && text[2] != '-';
  const auto dayFirst = yearFirst ? monthFirst : parseMoment(text, true);
  if (!monthFirst && !dayFirst) return false;
  cell.suits(monthFirst.has_value(), dayFirst.has_value(),
             monthFirst && dayFirst && monthFirst->micros != dayFirst->micros, profile.dayOrders);
  const Moment& moment = monthFirst ? *monthFirst : *dayFirst;
  moment.hasShortYear ? profile.years.addShort(moment.year % 100)
                      : profile.years.addFull(moment.year);
  profile.hasTime = profile.hasTime || moment.hasTime;
  cell.countAs(kMoment, profile);
  return true;
}

/// For a plain fraction: whether its point could set thousands apart.
bool couldBeGrouped(std::string_view text) {
  const std::size_t sign = text.front() == '-' ? 1 : 0;
  return text.size() - sign - 5 < 3 && text[text.size() - 4] == '.' && text[sign] != '0' &&
         isDigit(text[text.size() - 2]) && isDigit(text[text.size() - 3]);
}

void findLongWholes(const Rows& rows, const Decimals& column, Profile& profile) {
  for (std::size_t row = 0; row < rows.size() && !profile.firstInexact; ++row) {
    if (column.shapes[row] != kWhole) continue;
    const std::string_view text = column.cells.bare(row);
    if (text.size() < 16 || (text.size() == 16 && text.front() != '9') ||
        (profile.hasLongWhole && text.ends_with("00")))
      continue;
    if (const auto value = parseBare<std::int64_t>(text))
      addWhole({text, rows.lineOf(row)}, *value, profile);
  }
}

}  // namespace

void Readings::merge(const Readings& other) {
  keepEarlier(onlyFirst, other.onlyFirst);
  keepEarlier(onlySecond, other.onlySecond);
  keepEarlier(ambiguous, other.ambiguous);
}

std::optional<Example> Profile::firstOf(std::initializer_list<Kind> kinds) const {
  std::optional<Example> first;
  for (const Kind kind : kinds) keepEarlier(first, firsts[kind]);
  return first;
}

void Profile::forEachExample(FunctionRef<void(Example&)> use) {
  const auto visit = [&](std::optional<Example>& example) {
    if (example) use(*example);
  };
  std::ranges::for_each(firsts, visit);
  for (auto* example : {&firstFraction, &firstPercent, &firstDebit, &firstInexact}) visit(*example);
  for (Readings* readings : {&decimals, &dayOrders})
    std::apply([&](auto&... examples) { (visit(examples), ...); }, Readings::fields(*readings));
}

void Profile::merge(const Profile& other) {
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    counts[kind] += other.counts[kind];
    keepEarlier(firsts[kind], other.firsts[kind]);
  }
  for (const auto member : {&Profile::firstFraction, &Profile::firstPercent, &Profile::firstDebit,
                            &Profile::firstInexact})
    keepEarlier(this->*member, other.*member);
  plainText = plainText || other.plainText;
  withUnits += other.withUnits;
  for (const std::string& marker : other.markers) addMarker(marker, markers);
  decimals.merge(other.decimals);
  fractional |= other.fractional;
  grouped |= other.grouped;
  currencies |= other.currencies;
  hasLongWhole = hasLongWhole || other.hasLongWhole;
  dayOrders.merge(other.dayOrders);
  years = {{years.shortOnes[0] | other.years.shortOnes[0],
            years.shortOnes[1] | other.years.shortOnes[1]},
           std::min(years.least, other.years.least),
           std::max(years.greatest, other.years.greatest)};
  hasTime = hasTime || other.hasTime;
}

/// Counts the cells from `row` on that tell nothing new, and returns the first that may.
std::size_t Profiler::addFamiliar(const Decimals& column, std::size_t row, unsigned routine,
                                  Profile& profile) const {
  const Cells cells = column.cells;
  const std::uint8_t* const shapes = column.shapes.data();
  const std::span nulls = nullValues_;
  std::array<bool, kKinds> isKnown{};
  std::ranges::transform(profile.firsts, isKnown.begin(), &std::optional<Example>::has_value);
  const bool knowsGroups =
      profile.decimals.ambiguous && (profile.fractional & Readings::kFirst) != 0;
  static constexpr std::array<std::optional<bool>, 4> kDayFirstByWays{false, false, true,
                                                                      std::nullopt};
  const std::optional<bool> dayFirst = kDayFirstByWays.at(profile.dayOrders.possible());
  // Kept apart from the profile, so that they can stay in registers.
  std::int64_t numbers = 0;
  std::int64_t moments = 0;
  std::int64_t booleans = 0;
  Years years = profile.years;
  bool hasTime = profile.hasTime;
  for (; row < cells.size; ++row) {
    if ((shapes[row] & routine) != 0) {
      numbers += shapes[row] != kEmpty ? 1 : 0;
      continue;
    }
    const std::string_view text = cells.bare(row);
    if (!nulls.empty() && isOneOf(text, nulls)) continue;
    if (const auto moment = isKnown[kMoment] ? parseFixedMoment(text, dayFirst) : std::nullopt) {
      years.addFull(moment->year);
      hasTime |= moment->hasTime;
      ++moments;
    } else if (isKnown[kBoolean] && parseBoolean(text)) {
      ++booleans;
    } else if (knowsGroups && shapes[row] == kFraction && couldBeGrouped(text)) {
      ++numbers;
    } else if (isKnown[kPadded] && text.size() - 1 < 15 && std::ranges::all_of(text, isDigit)) {
      const Profile::Kind kind = text.front() == '0' && text.size() > 1 ? kPadded : kNumber;
      if (!isKnown[kind]) break;
      ++profile.counts[kind];
    } else if (isKnown[kMarker] &&
               (*cells.raw(row).data() == '"' ? sameText(text, profile.firsts[kMarker]->text)
                                              : isOneOf(text, profile.markers))) {
      ++profile.counts[kMarker];
    } else if (!text.empty()) {
      break;
    }
  }
  profile.counts[kNumber] += numbers;
  profile.counts[kMoment] += moments;
  profile.counts[kBoolean] += booleans;
  profile.years = years;
  profile.hasTime = hasTime;
  return row;
}

void Profiler::addCell(const Cells& cells, std::size_t row, std::int64_t line, Profile& profile) {
  const Cell read(cells.raw(row), unescaped_, cells.quoting);
  const Seen cell{trimSpaces(read.text), line};
  if (cell.text.empty() || isOneOf(cell.text, nullValues_)) return;
  const bool likelyMoment = profile.counts[kMoment] > profile.numbers();
  if ((likelyMoment && addMoment(cell, profile)) || addNumber(cell, profile)) return;
  if (isMissingMarker(cell.text)) {
    if (!read.quoted) addMarker(cell.text, profile.markers);
    return cell.countAs(kMarker, profile);
  }
  if (!likelyMoment && addMoment(cell, profile)) return;
  profile.withUnits += hasUnit(cell.text) ? 1 : 0;
  cell.countAs(parseBoolean(cell.text) ? kBoolean : kText, profile);
}

void Profiler::add(const Rows& rows, std::span<const Interest> interests,
                   std::span<Profile> profiles) {
  std::vector<std::size_t> indices;
  std::vector<Decimals> columns;
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    Profile& profile = profiles[index];
    if (interests[index] == Interest::kNone || profile.plainText) continue;
    Decimals column{rows.column(index),
                    profile.decimals.possible() == Readings::kSecond ? ',' : '.'};
    column.fractions = profile.fractional != 0;
    const bool holdsCodes = profile.counts[kPadded] > 0 && !column.fractions;
    if (holdsCodes || (profile.values() > 0 && profile.numbers() + profile.counts[kText] == 0)) {
      column.found = kOther;
      std::ranges::fill(column.shapes, kOther);
      addColumn(rows, column, interests[index], profile);
    } else {
      indices.push_back(index);
      columns.push_back(std::move(column));
    }
  }
  readDecimals(columns);
  for (std::size_t i = 0; i < columns.size(); ++i)
    addColumn(rows, columns[i], interests[indices[i]], profiles[indices[i]]);
}

void Profiler::addColumn(const Rows& rows, const Decimals& column, Interest interest,
                         Profile& profile) {
  constexpr std::int64_t kEnoughText = 32;
  const Cells& cells = column.cells;
  if (column.mayHaveLong && (column.found & kWhole) != 0) findLongWholes(rows, column, profile);
  // A plain number adds nothing new once one like it has been seen.
  const auto routine = [&] {
    const unsigned way = column.point == ',' ? Readings::kSecond : Readings::kFirst;
    const bool settled =
        (way == Readings::kFirst ? profile.decimals.onlyFirst : profile.decimals.onlySecond) &&
        (profile.fractional & way) != 0;
    return !profile.firsts[kNumber] ? kEmpty
           : settled                ? kEmpty | kWhole | kFraction
                                    : kEmpty | kWhole;
  };
  unsigned skipped = routine();
  std::size_t row = 0;
  for (; row < cells.size && (column.found & ~skipped) != 0; ++row) {
    row = addFamiliar(column, row, skipped, profile);
    if (row == cells.size) break;
    addCell(cells, row, rows.lineOf(row), profile);
    skipped = routine();
    profile.plainText = interest == Interest::kUntilText && profile.counts[kText] >= kEnoughText &&
                        4 * profile.counts[kText] > profile.values();
    if (profile.plainText) return;
  }
  const std::span rest = std::span(column.shapes).subspan(row);
  profile.counts[kNumber] +=
      std::ssize(rest) - ((column.found & kEmpty) != 0 ? std::ranges::count(rest, kEmpty) : 0);
}

}  // namespace iskra::io::csv
