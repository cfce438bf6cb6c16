#include "frame/csv_types.hpp"

#include "io/scalars.hpp"

namespace iskra::detail {
namespace {

using enum DataType;
using io::csv::Example;
using io::csv::Profile;
using io::csv::Readings;

/// Few enough to be mistakes, in a column that is otherwise of one kind.
bool areFew(std::int64_t odd, std::int64_t usual) {
  return odd > 0 && (10 * odd <= usual || (odd <= 2 && odd < usual));
}

class Resolver {
 public:
  Resolver(const Context& context, const io::csv::Table& table,
           const std::vector<Profile>& profiles, const CsvOptions& options)
      : context_(context), table_(table), options_(options) {
    // A column that can be read in only one way shows how the whole file was written.
    for (const Profile& profile : profiles) {
      if (isAll(profile, profile.numbers) && profile.decimals.possible != Readings::kBoth)
        decimalEvidence_ |= profile.decimals.possible;
      if (isAll(profile, profile.moments) && profile.dayOrders.possible != Readings::kBoth)
        orderEvidence_ |= profile.dayOrders.possible;
    }
  }

  CsvColumn resolve(const Profile& profile, const std::string& name, DataType given) {
    name_ = inQuotes(name);
    CsvColumn column;
    if (isNumeric(given) || (given == kNull && isAll(profile, profile.numbers))) {
      column = numbers(profile);
    } else if (given == kDate || given == kTimestamp ||
               (given == kNull && isAll(profile, profile.moments))) {
      column = moments(profile, given != kNull);
    } else if (given == kNull && isAll(profile, profile.booleans)) {
      column.type = kBoolean;
    } else if (given == kNull && profile.withUnits > 0 && profile.withUnits == profile.others) {
      context_.warn(fmt::format(
          "{}: {} has a unit, brackets or a sign after it, so the column is read as text; write "
          "plain numbers, such as -12.5, to use it as numbers",
          where(*profile.firstNonNumber), inQuotes(profile.firstNonNumber->text)));
    } else if (given == kNull && !profile.plainText) {
      reportOddCells(profile);
    }
    if (given != kNull) column.type = given;
    if (column.type != kString && profile.firstMarker)
      remark(fmt::format("read {} as null", inQuotes(profile.firstMarker->text)));
    return column;
  }

  /// One note for each kind of assumption, however many columns share it.
  void printNotes() const {
    constexpr std::size_t kListed = 4;
    for (const auto& [what, columns] : remarks_) {
      std::string list;
      for (std::size_t i = 0; i < std::min(columns.size(), kListed); ++i)
        list += (i > 0 ? ", " : "") + columns[i];
      if (columns.size() > kListed) list += fmt::format(" and {} more", columns.size() - kListed);
      context_.note(fmt::format("{} in {}", what, list));
    }
  }

 private:
  static bool isAll(const Profile& profile, std::int64_t count) {
    return !profile.plainText && count > 0 && count == profile.values();
  }

  void remark(const std::string& what) { remarks_[what].push_back(name_); }

  std::string where(const Example& example) const {
    return fmt::format("{}, line {}, column {}", printable(table_.files[example.file].path),
                       example.line, name_);
  }

  /// The only reading that suits the column, or else the only one that the file uses, or `kBoth`.
  static unsigned choose(const Readings& readings, unsigned evidence) {
    if (readings.possible != Readings::kBoth) return readings.possible;
    if (!readings.ambiguous) return Readings::kFirst;
    return evidence != 0 ? evidence : unsigned{Readings::kBoth};
  }

  CsvColumn numbers(const Profile& profile) {
    const Readings& readings = profile.decimals;
    unsigned way = options_.decimal
                       ? (*options_.decimal == '.' ? Readings::kFirst : Readings::kSecond)
                       : choose(readings, decimalEvidence_);
    if (std::popcount(profile.currencies) > 1) {
      context_.warn(fmt::format(
          "column {} mixes currencies, so it is read as text; convert them to one", name_));
      return {};
    }
    if (profile.currencies != 0) remark("dropped the currency sign");
    if (way == 0) {
      context_.warn(
          fmt::format("column {} mixes decimal points and decimal commas, so it is read as text; "
                      "write its numbers one way",
                      name_));
      return {};
    }
    if (way == Readings::kBoth) way = settleDecimal(*readings.ambiguous);
    if (way == Readings::kSecond && (readings.fractional & way) != 0 && !options_.decimal)
      remark("read decimal commas");
    if ((readings.grouped & way) != 0) remark("read thousands separators");
    return {(readings.fractional & way) != 0 ? kDouble : kInteger,
            way == Readings::kFirst ? '.' : ','};
  }

  /// For "1,234" or "1.234" with nothing else in the file to go by.
  unsigned settleDecimal(const Example& example) {
    const char delimiter = table_.dialects[example.file].delimiter;
    const bool hasComma = example.text.find(',') != std::string::npos;
    if (decimalEvidence_ == Readings::kBoth || (hasComma && delimiter != ',' && delimiter != ';')) {
      fail(
          "{}: in {}, the mark could be a decimal one or set thousands apart; set the decimal "
          "option to '.' or ','",
          where(example), inQuotes(example.text));
    }
    const char decimal = hasComma && delimiter == ';' ? ',' : '.';
    if (hasComma || delimiter == ';') {
      context_.note(fmt::format("{}: took {} as {}; set the decimal option if that is wrong",
                                where(example), inQuotes(example.text),
                                io::parseNumber(example.text, decimal, true)->value));
    }
    return decimal == '.' ? Readings::kFirst : Readings::kSecond;
  }

  CsvColumn moments(const Profile& profile, bool required) {
    const Readings& readings = profile.dayOrders;
    const unsigned way = options_.dayFirst
                             ? (*options_.dayFirst ? Readings::kSecond : Readings::kFirst)
                             : choose(readings, orderEvidence_);
    if (way == 0 || way == Readings::kBoth) {
      const std::string problem =
          way == 0
              ? fmt::format(
                    "column {} has dates with the day first and with the month first; write them "
                    "one way",
                    name_)
              : fmt::format("{}: day and month cannot be told apart in {}; set the dayFirst option",
                            where(*readings.ambiguous), inQuotes(readings.ambiguous->text));
      if (required) throw Error(problem);
      context_.warn(problem + ". Until then the column is text");
      return {};
    }
    if (!options_.dayFirst && (readings.ambiguous || readings.possible != Readings::kBoth)) {
      remark(way == Readings::kFirst ? "read dates with the month first"
                                     : "read dates with the day first");
    }
    return {profile.hasTime ? kTimestamp : kDate, '.', way == Readings::kSecond};
  }

  void reportOddCells(const Profile& profile) const {
    const bool numeric = profile.numbers > profile.moments;
    const std::int64_t usual = numeric ? profile.numbers : profile.moments;
    const std::int64_t odd = profile.values() - usual;
    if (!areFew(odd, usual)) return;
    const Example& example = *(numeric ? profile.firstNonNumber : profile.firstNonMoment);
    context_.warn(
        fmt::format("{}: {} is not a {}, like {} of {} cells, so the column is read as text; "
                    "correct them, or name that text as the null value",
                    where(example), inQuotes(example.text), numeric ? "plain number" : "date", odd,
                    profile.values()));
  }

  const Context& context_;
  const io::csv::Table& table_;
  const CsvOptions& options_;
  unsigned decimalEvidence_ = 0;
  unsigned orderEvidence_ = 0;
  std::string name_;
  std::map<std::string, std::vector<std::string>> remarks_;
};

}  // namespace

std::vector<CsvColumn> resolveColumns(const Context& context, const io::csv::Table& table,
                                      const std::vector<Profile>& profiles,
                                      const std::vector<DataType>& given,
                                      const CsvOptions& options) {
  Resolver resolver(context, table, profiles, options);
  std::vector<CsvColumn> columns;
  for (std::size_t i = 0; i < profiles.size(); ++i)
    columns.push_back(resolver.resolve(profiles[i], table.names[i], given[i]));
  resolver.printNotes();
  return columns;
}

}  // namespace iskra::detail
