#include "formats/csv/guess/types.hpp"

#include "formats/csv/guess/notation.hpp"

namespace iskra::io::csv {
namespace {

using enum DataType::Kind;

/// Few enough to be mistakes, in a column that is otherwise of one kind.
bool areFew(std::int64_t odd, std::int64_t usual) {
  return odd > 0 && (10 * odd <= usual || (odd <= 2 && odd < usual));
}

std::string noteOnNull(std::string_view marker) {
  return fmt::format("read {} as null", inQuotes(marker));
}

/// Leading zeros make codes of whole numbers only.
bool holdsNumbers(const Profile& profile) {
  return profile.isAll(profile.numbers()) &&
         (profile.counts[Profile::kPadded] == 0 ||
          (profile.fractional & profile.decimals.possible()) != 0);
}

class Resolver {
 public:
  Resolver(const Table& table, const std::vector<Profile>& profiles,
           const std::vector<DataType>& given, Names& notes, Names& warnings)
      : table_(table), profiles_(profiles), given_(given), notes_(notes), warnings_(warnings) {}

  TypeGuess run() {
    std::vector<std::size_t> numeric;
    for (std::size_t i = 0; i < profiles_.size(); ++i) {
      if (isNumeric(given_[i]) || (given_[i] == kNull && holdsNumbers(profiles_[i])))
        numeric.push_back(i);
    }
    guess_.notation.nullValues = table_.nullValues;
    guess_.notation.decimal = guessDecimalMark(table_, profiles_, numeric, notes_);
    for (column_ = 0; column_ < profiles_.size(); ++column_)
      guess_.columns.push_back(resolve(std::ranges::binary_search(numeric, column_)));
    findTextNulls();
    for (column_ = 0; column_ < profiles_.size(); ++column_) addNulls(guess_.columns[column_]);
    sayRemarks();
    return std::move(guess_);
  }

 private:
  const Profile& profile() const { return profiles_[column_]; }
  std::string where(const Example& example) const { return locate(table_, example, column_); }
  void remark(const std::string& what) {
    remarks_[what].push_back(inQuotes(table_.names[column_]));
  }

  ColumnReading resolve(bool isNumber) {
    const DataType given = given_[column_];
    ColumnReading reading;
    if (isNumber) {
      reading = numbers();
    } else if (isDatetime(given) ||
               (given == kNull && profile().isAll(profile().counts[Profile::kMoment]))) {
      reading = dates();
    } else if (given == kNull && profile().isAll(profile().counts[Profile::kBoolean])) {
      reading.type = kBoolean;
    } else if (given == kNull) {
      warnOfOddCells();
    }
    if (given != kNull) reading.type = given;
    return reading;
  }

  ColumnReading numbers() {
    const Profile& own = profile();
    const char mark = guess_.notation.decimal.value_or('.');
    const unsigned way = mark == '.' ? Readings::kFirst : Readings::kSecond;
    const bool hasFractions = (own.fractional & way) != 0;
    if (const std::string why = given_[column_] == kNull ? whyNotNumbers(mark, hasFractions) : "";
        !why.empty()) {
      warnings_.push_back(why);
      return {};
    }
    if (own.currencies != 0) remark("dropped the currency sign");
    if (own.firstPercent) remark("read percentages as fractions");
    if (own.firstDebit) remark("read brackets, or a minus after a number, as a minus before it");
    if (mark == ',' && hasFractions && !table_.options.decimal) remark("read decimal commas");
    if ((own.grouped & way) != 0) remark("read thousands separators");
    // A double could hold the NaN, but not all digits of a long id.
    const bool hasNaN = own.counts[Profile::kNaN] > 0;
    const DataType type =
        given_[column_] != kNull
            ? given_[column_]
            : DataType(hasFractions || (hasNaN && !own.hasLongWhole) ? kDouble : kInteger);
    if (hasNaN && type == kInteger) remark(noteOnNull(own.firsts[Profile::kNaN]->text));
    return {type, mark};
  }

  /// Empty if nothing speaks against it.
  std::string whyNotNumbers(char mark, bool hasFractions) const {
    const Profile& own = profile();
    if (std::popcount(own.currencies) > 1) {
      return fmt::format("column {} mixes currencies, so it is read as text; convert them to one",
                         inQuotes(table_.names[column_]));
    }
    if (const auto& other = mark == '.' ? own.decimals.onlySecond : own.decimals.onlyFirst) {
      return fmt::format(
          "{}: {} is no number with the decimal mark '{}', so the column is read as text",
          where(*other), inQuotes(other->text), mark);
    }
    if (!hasFractions || !own.firstInexact) return "";
    return fmt::format(
        "{}: {} has more digits than a double, and the column has fractions too, so it is read as "
        "text; make it a double with {} to round them",
        where(*own.firstInexact), inQuotes(own.firstInexact->text),
        table_.options.optionNames.types);
  }

  ColumnReading dates() {
    const DateGuess found = guessDates(table_, profile(), column_);
    const std::optional<bool> dayFirst = found.dates.dayFirst;
    const auto& contrary =
        dayFirst == true ? profile().dayOrders.onlyFirst : profile().dayOrders.onlySecond;
    std::string problem = found.problem;
    if (problem.empty() && dayFirst && contrary) {
      problem = fmt::format("{}: {} is no date with the {} first; correct it", where(*contrary),
                            inQuotes(contrary->text), *dayFirst ? "day" : "month");
    }
    if (!problem.empty()) {
      if (given_[column_] != kNull) throw Error(problem);
      warnings_.push_back(problem + ". Until then the column is text");
      guess_.unsettled[table_.names[column_]] = problem;
      return {};
    }
    for (const std::string& what : found.remarks) remark(what);
    guess_.notation.dates[table_.names[column_]] = found.dates;
    return {.type = profile().hasTime ? kTimestamp : kDate, .dates = found.dates};
  }

  void warnOfOddCells() const {
    using Kind = Profile::Kind;
    const Profile& own = profile();
    if (own.withUnits > 0 && own.withUnits == own.counts[Kind::kText]) {
      const Example& cell = *own.firsts[Kind::kText];
      warnings_.push_back(
          fmt::format("{}: {} has a unit, so the column is read as text; write plain numbers to "
                      "use it as numbers",
                      where(cell), inQuotes(cell.text)));
      return;
    }
    const std::int64_t numbers = own.numbers() - own.counts[Kind::kPadded];
    const bool numeric = numbers > own.counts[Kind::kMoment];
    const std::int64_t usual = numeric ? numbers : own.counts[Kind::kMoment];
    const std::int64_t odd = own.values() - usual;
    if (own.plainText || !areFew(odd, usual)) return;
    const Example cell = *own.firstOf({Kind::kPadded, Kind::kBoolean, Kind::kText,
                                       numeric ? Kind::kMoment : Kind::kNumber,
                                       numeric ? Kind::kMoment : Kind::kNaN});
    warnings_.push_back(
        fmt::format("{}: {} is not a {}, like {} of {} cells, so the column is read as text; "
                    "correct them, or name that text in {}",
                    where(cell), inQuotes(cell.text), numeric ? "plain number" : "date", odd,
                    own.values(), table_.options.optionNames.nullValue));
  }

  /// "NA" may be Namibia, unless the same file writes it for a missing number.
  void findTextNulls() {
    if (table_.options.notation) {
      guess_.notation.textNulls = table_.options.notation->textNulls;
      return;
    }
    std::set<std::string> markers;
    for (std::size_t i = 0; i < profiles_.size(); ++i) {
      if (isNumeric(guess_.columns[i].type))
        markers.insert(profiles_[i].markers.begin(), profiles_[i].markers.end());
    }
    guess_.notation.textNulls.assign(markers.begin(), markers.end());
  }

  void addNulls(ColumnReading& reading) {
    reading.nulls = table_.nullValues;
    if (reading.type != kString) {
      std::set markers(profile().markers.begin(), profile().markers.end());
      if (const auto& first = profile().firsts[Profile::kMarker]) markers.insert(first->text);
      for (const std::string& marker : markers) remark(noteOnNull(marker));
      return;
    }
    reading.keepsQuotedEmpty = !table_.nullValues.empty();
    for (const std::string& marker : guess_.notation.textNulls) {
      reading.nulls.push_back(marker);
      inTextToo_.insert(noteOnNull(marker));
    }
  }

  /// One note for each kind of assumption, however many columns share it.
  void sayRemarks() const {
    constexpr std::size_t kListed = 4;
    for (const auto& [what, columns] : remarks_) {
      std::string list;
      for (std::size_t i = 0; i < std::min(columns.size(), kListed); ++i)
        list += (i > 0 ? ", " : "") + columns[i];
      if (columns.size() > kListed) list += fmt::format(" and {} more", columns.size() - kListed);
      notes_.push_back(fmt::format("{} in {}{}", what, list,
                                   inTextToo_.contains(what) ? ", and in the text columns" : ""));
    }
  }

  const Table& table_;
  const std::vector<Profile>& profiles_;
  const std::vector<DataType>& given_;
  Names& notes_;
  Names& warnings_;
  TypeGuess guess_;
  std::size_t column_ = 0;
  std::map<std::string, Names> remarks_;
  /// The remarks on markers that are null in text columns too.
  std::set<std::string> inTextToo_;
};

}  // namespace

TypeGuess guessTypes(const Table& table, const std::vector<Profile>& profiles,
                     const std::vector<DataType>& given, Names& notes, Names& warnings) {
  return Resolver(table, profiles, given, notes, warnings).run();
}

}  // namespace iskra::io::csv
