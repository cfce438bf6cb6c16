#pragma once

#include "io/csv/decimals.hpp"
#include "io/csv/row_reader.hpp"

namespace iskra::io::csv {

/// A cell worth mentioning: the first of its kind in a column.
struct Example {
  std::size_t file = 0;
  std::int64_t line = 0;
  std::string text;

  static auto fields(auto& self) { return std::tie(self.file, self.line, self.text); }
};

/// Cells can often be read in two ways: with a decimal point or comma, month first or day first.
struct Readings {
  enum : unsigned { kFirst = 1, kSecond = 2, kBoth = 3 };

  /// The ways that suit every cell so far.
  unsigned possible = kBoth;
  /// The ways under which some cell has a fraction, or thousands separators.
  unsigned fractional = 0;
  unsigned grouped = 0;
  /// A cell that suits both ways, with different values.
  std::optional<Example> ambiguous;

  static auto fields(auto& self) {
    return std::tie(self.possible, self.fractional, self.grouped, self.ambiguous);
  }
};

/// What one column's cells look like, without converting them.
struct Profile {
  /// Of the cells that are not null.
  std::int64_t numbers = 0;
  std::int64_t moments = 0;
  std::int64_t booleans = 0;
  std::int64_t markers = 0;
  std::int64_t others = 0;
  /// So many cells were text that the rest were not looked at.
  bool plainText = false;
  bool hasTime = false;
  unsigned currencies = 0;
  /// Of the others, those like "12%", "3 kg" or "(12)".
  std::int64_t withUnits = 0;
  Readings decimals;
  Readings dayOrders;
  std::optional<Example> firstMarker;
  std::optional<Example> firstNonNumber;
  std::optional<Example> firstNonMoment;

  std::int64_t values() const { return numbers + moments + booleans + others; }

  /// Adds a later part of the column, whose examples' lines count from `firstLine` of `file`.
  void merge(const Profile& later,
             std::optional<std::pair<std::size_t, std::int64_t>> fileAndFirstLine = {});

  static auto fields(auto& self) {
    return std::tie(self.numbers, self.moments, self.booleans, self.markers, self.others,
                    self.plainText, self.hasTime, self.currencies, self.withUnits, self.decimals,
                    self.dayOrders, self.firstMarker, self.firstNonNumber, self.firstNonMoment);
  }
};

/// How closely to look at a column. `kUntilText` allows giving up on one that is clearly text.
enum class Interest { kNone, kUntilText, kAllCells };

/// Adds chunks' cells to profiles.
class Profiler {
 public:
  Profiler(char delimiter, std::optional<std::string> nullValue)
      : delimiter_(delimiter), nullValue_(std::move(nullValue)) {}

  void add(const RowReader& reader, std::span<const Interest> interests,
           std::span<Profile> profiles);

 private:
  void addColumn(const RowReader& reader, const Decimals& column, Interest interest,
                 Profile& profile);
  bool addFamiliar(std::string_view text, Profile& profile) const;
  void addCell(std::string_view raw, std::int64_t line, Profile& profile);

  char delimiter_;
  std::optional<std::string> nullValue_;
  std::string unescaped_;
};

}  // namespace iskra::io::csv
