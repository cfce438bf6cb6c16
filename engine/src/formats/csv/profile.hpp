#pragma once

#include "formats/csv/decimals.hpp"
#include "formats/csv/row_reader.hpp"

namespace iskra::io::csv {

/// A cell worth mentioning: the first of its kind in a column.
struct Example {
  std::size_t file = 0;
  std::int64_t line = 0;
  std::string text;

  bool operator<(const Example& other) const {
    return std::pair(file, line) < std::pair(other.file, other.line);
  }
  static auto fields(auto& self) { return std::tie(self.file, self.line, self.text); }
};

/// Cells can often be read in two ways: with a decimal point or comma, month first or day first.
struct Readings {
  enum : unsigned { kFirst = 1, kSecond = 2, kBoth = 3 };

  /// A cell that suits only the first way, and one that suits only the second.
  std::optional<Example> onlyFirst;
  std::optional<Example> onlySecond;
  /// A cell that suits both ways, with different values.
  std::optional<Example> ambiguous;

  /// The ways that suit every cell so far.
  unsigned possible() const {
    return (onlySecond ? 0 : unsigned{kFirst}) | (onlyFirst ? 0 : unsigned{kSecond});
  }
  void merge(const Readings& other);

  static auto fields(auto& self) {
    return std::tie(self.onlyFirst, self.onlySecond, self.ambiguous);
  }
};

/// The years of a column's dates.
struct Years {
  /// A bit for each year of two digits.
  std::array<std::uint64_t, 2> shortOnes{};
  /// Of those written in full.
  int least = std::numeric_limits<int>::max();
  int greatest = std::numeric_limits<int>::min();

  void addFull(int year) {
    std::tie(least, greatest) = std::pair(std::min(least, year), std::max(greatest, year));
  }
  void addShort(int year) { shortOnes.at(year / 64) |= std::uint64_t{1} << (year % 64); }
  bool hasShort(int year) const { return (shortOnes.at(year / 64) >> (year % 64) & 1) != 0; }

  static auto fields(auto& self) { return std::tie(self.shortOnes, self.least, self.greatest); }
};

/// What one column's cells look like, without converting them.
struct Profile {
  /// `kPadded` is a whole number with a leading zero.
  enum Kind : std::size_t { kNumber, kPadded, kNaN, kMoment, kBoolean, kText, kMarker, kKinds };

  /// Of the cells that are not empty.
  std::array<std::int64_t, kKinds> counts{};
  std::array<std::optional<Example>, kKinds> firsts;
  /// So many cells were text that the rest were not looked at.
  bool plainText = false;
  /// Of the texts, those like "3 kg".
  std::int64_t withUnits = 0;
  /// The spellings of the markers that had no quotes, in order.
  std::vector<std::string> markers;

  Readings decimals;
  /// The ways under which some cell has a fraction, or thousands separators.
  unsigned fractional = 0;
  unsigned grouped = 0;
  std::optional<Example> firstFraction;
  unsigned currencies = 0;
  std::optional<Example> firstPercent;
  std::optional<Example> firstDebit;
  /// Some whole number is past 2^53; and one that a double would change.
  bool hasLongWhole = false;
  std::optional<Example> firstInexact;

  Readings dayOrders;
  Years years;
  bool hasTime = false;

  std::int64_t numbers() const { return counts[kNumber] + counts[kPadded] + counts[kNaN]; }
  std::int64_t values() const {
    return numbers() + counts[kMoment] + counts[kBoolean] + counts[kText];
  }
  /// Whether `count` is that of all its values.
  bool isAll(std::int64_t count) const { return !plainText && count > 0 && count == values(); }
  /// The first cell of any of `kinds`, if there is one.
  std::optional<Example> firstOf(std::initializer_list<Kind> kinds) const;

  void forEachExample(FunctionRef<void(Example&)> use);
  void merge(const Profile& other);

  static auto fields(auto& self) {
    return std::tie(self.counts, self.firsts, self.plainText, self.withUnits, self.markers,
                    self.decimals, self.fractional, self.grouped, self.firstFraction,
                    self.currencies, self.firstPercent, self.firstDebit, self.hasLongWhole,
                    self.firstInexact, self.dayOrders, self.years, self.hasTime);
  }
};

/// How closely to look at a column. `kUntilText` allows giving up on one that is clearly text.
enum class Interest { kNone, kUntilText, kAllCells };

/// Adds chunks' cells to profiles.
class Profiler {
 public:
  explicit Profiler(std::span<const std::string> nullValues) : nullValues_(nullValues) {}

  void add(const Rows& rows, std::span<const Interest> interests, std::span<Profile> profiles);

 private:
  void addColumn(const Rows& rows, const Decimals& column, Interest interest, Profile& profile);
  std::size_t addFamiliar(const Decimals& column, std::size_t row, unsigned routine,
                          Profile& profile) const;
  void addCell(const Cells& cells, std::size_t row, std::int64_t line, Profile& profile);

  std::span<const std::string> nullValues_;
  std::string unescaped_;
};

}  // namespace iskra::io::csv
