#include "formats/csv/inspection.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <ranges>

#include "formats/csv/guess/layout.hpp"
#include "formats/csv/guess/odd_rows.hpp"
#include "formats/csv/guess/totals.hpp"

namespace iskra::io::csv {
namespace {

std::string folded(const std::string& name) {
  return boost::to_lower_copy(name, std::locale::classic());
}

/// As in Spark: an empty name becomes "_c" and its position, and repeated names get theirs
/// appended.
Names uniqueNames(Names names) {
  std::map<std::string, int> uses;
  for (const std::string& name : names) ++uses[folded(name)];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && uses[folded(names[i])] == 1) continue;
    names[i] = fmt::format("{}{}", names[i].empty() ? "_c" : names[i], i);
    while (uses[folded(names[i])] > 0) names[i] += '_';
    uses[folded(names[i])] = 2;
  }
  return names;
}

/// Finds the first file's columns among those of a later one, by name.
void matchColumns(const InputFile& firstFile, const Dialect& first, const InputFile& file,
                  Dialect& dialect, const CsvOptionNames& option) {
  if (std::ranges::equal(dialect.names, first.names, sameName)) return;
  const auto reject = [&](const std::string& problem) {
    fail("{}, line {}: {}; give all files the same columns{}", printable(file.path),
         dialect.headerLine, problem,
         first.hasHeader ? fmt::format(", or use {} if they have no header", option.noHeader) : "");
  };
  const std::string other = printable(firstFile.path);
  if (!first.hasHeader)
    reject(fmt::format("there are {} columns, but {} has {}", dialect.names.size(), other,
                       first.names.size()));
  std::multimap<std::string, std::uint32_t> positions;
  for (std::uint32_t i = 0; i < dialect.names.size(); ++i)
    positions.emplace(folded(dialect.names[i]), i);
  for (const std::string& name : first.names) {
    const auto [found, end] = positions.equal_range(folded(name));
    if (found == end)
      reject(fmt::format("the header lacks {}, which {} has", inQuotes(name), other));
    if (std::next(found) != end)
      reject(fmt::format("the columns are not those of {} in order, and {} could mean two", other,
                         inQuotes(name)));
    dialect.positions.push_back(found->second);
    positions.erase(found);
  }
  if (!positions.empty())
    reject(fmt::format("the header has {}, which {} lacks",
                       inQuotes(dialect.names[positions.begin()->second]), other));
}

/// Counts empty rows as rows, but for the blank lines at the end of each file. Returns how many.
std::int64_t countEmptyRows(std::vector<std::vector<Extent>>& extents) {
  std::int64_t total = 0;
  std::optional<std::size_t> ended;
  for (std::vector<Extent>& partition : std::views::reverse(extents)) {
    for (Extent& extent : std::views::reverse(partition)) {
      const Irregularities& odd = extent.odd;
      const std::int64_t own = odd.emptyRows.count + odd.blankLines.count -
                               (ended != extent.file ? odd.lastBlankLines : 0);
      extent.rows += own;
      total += own;
      if (extent.rows > 0) ended = extent.file;
    }
  }
  return total;
}

/// One way to read the files, and what there is to say of it.
class Attempt {
 public:
  Attempt(const Context& context, Table table, std::optional<CsvQuoting> quoting,
          const Names& folderKeys)
      : context_(context), table_(std::move(table)) {
    guessLayouts(quoting);
    takeGivenTypes(folderKeys);
    survey_.emplace(context_, table_, interests_);
  }

  CsvQuoting quoting() const { return table_.dialects[0].syntax.quoting; }
  bool failed() const { return survey_->error.has_value(); }
  bool mayEscapeQuotes() const {
    return std::ranges::any_of(survey_->allExtents(),
                               [](const Extent* extent) { return extent->odd.mayEscapeQuotes; });
  }

  /// Whether it read on past the fault that stopped `other`.
  bool wentFurtherThan(const Attempt& other) const {
    const auto reach = [](const Attempt& attempt) {
      const Extent& last = *attempt.survey_->allExtents().back();
      return std::tuple(!attempt.failed(), last.file, last.end);
    };
    return other.failed() && reach(*this) > reach(other);
  }

  Inspection finish() && {
    if (!failed() && !table_.options.keepAllRows &&
        dropTotals(context_, table_, *survey_, notes_, warnings_))
      survey_.emplace(context_, table_, interests_);
    if (failed()) throw Error(*survey_->error);
    if (!table_.options.quoting && quoting() == CsvQuoting::kBackslash)
      notes_.emplace_back(
          "read a backslash before a quote as Spark writes it, as a quote inside a cell");
    judgeOddRows(table_, *survey_, given_, notes_);
    if (const auto kept = table_.options.keepEmptyRows ? countEmptyRows(survey_->extents) : 0;
        kept > 0)
      notes_.push_back(fmt::format("empty rows keep their places, and stay empty: {}", kept));
    for (std::size_t i = 0; i < survey_->shortProfiles.size(); ++i)
      survey_->profiles[i].merge(survey_->shortProfiles[i]);
    TypeGuess types = guessTypes(table_, survey_->profiles, given_, notes_, warnings_);
    for (const std::string& note : notes_) context_.note(note);
    for (const std::string& warning : warnings_) context_.warn(warning);
    return {std::move(table_), survey_->layout, std::move(survey_->extents), std::move(types)};
  }

 private:
  /// Leaves out the files that have no rows.
  void guessLayouts(std::optional<CsvQuoting> quoting) {
    const std::vector<InputFile> files = std::exchange(table_.files, {});
    const CsvOptions& options = table_.options;
    const auto found = context_.onRoot([&] {
      std::vector<std::pair<std::size_t, Dialect>> dialects;
      std::set<std::string> said;
      for (std::size_t i = 0; i < files.size(); ++i) {
        Names notes;
        const auto header = dialects.empty() ? options.header : dialects[0].second.hasHeader;
        Dialect dialect = guessLayout(table_, files[i], header, quoting, notes);
        if (dialect.names.empty()) continue;
        if (!dialects.empty()) {
          matchColumns(files[dialects[0].first], dialects[0].second, files[i], dialect,
                       options.optionNames);
          dialect.names = Names();  // Unlike `clear`, this frees their memory.
          if (!dialect.positions.empty())
            notes.emplace_back("matched the columns by name, since they are in another order");
        }
        for (const std::string& note : notes) {
          if (said.insert(note).second)
            notes_.push_back(fmt::format("{}: {}", printable(files[i].path), note));
        }
        dialects.emplace_back(i, std::move(dialect));
      }
      if (dialects.empty())
        fail("{} is empty; a CSV file needs at least a header",
             files.empty() ? "the list of files" : printable(files[0].path));
      return dialects;
    });
    // The parts of one table have one writer, though not each may show how it quotes.
    const bool someEscape = std::ranges::any_of(found, [](const auto& entry) {
      return entry.second.syntax.quoting == CsvQuoting::kBackslash;
    });
    for (const auto& [index, dialect] : found) {
      table_.files.push_back(files[index]);
      table_.dialects.push_back(dialect);
      if (someEscape) table_.dialects.back().syntax.quoting = CsvQuoting::kBackslash;
    }
    table_.names = uniqueNames(table_.dialects.front().names);
  }

  void takeGivenTypes(const Names& folderKeys) {
    const CsvOptions& options = table_.options;
    const std::string path = printable(table_.files[0].path);
    const std::size_t width = table_.names.size();
    const auto isFolderKey = [&](std::string_view name) {
      return std::ranges::any_of(folderKeys,
                                 [&](const std::string& key) { return sameName(key, name); });
    };
    Schema schema = options.schema;
    while (schema.size() > width && isFolderKey(schema.back().name)) schema.pop_back();
    if (schema.empty()) {
      schema = detail::schemaOf(
          table_.names,
          std::vector<DataType>(width, options.inferSchema ? DataType::kNull : DataType::kString));
    } else if (schema.size() != width) {
      fail("{} has {} columns, but the schema has {}; give one field for each", path, width,
           schema.size());
    }
    for (const auto& [name, type] : options.types) {
      if (const auto index = schema.find(name)) {
        schema[*index].type = type;
      } else if (!isFolderKey(name)) {
        fail("{} has no column {}; {}", path, inQuotes(name), suggest(name, schema.names()));
      }
    }
    table_.names = schema.names();
    for (const Field& field : schema) {
      if (field.type == DataType::kVector)
        fail("column {} cannot be read as a vector; read numbers and assemble them",
             inQuotes(field.name));
      if (isNested(field.type) || isInterval(field.type))
        fail("column {} cannot be read as {}; CSV holds only simple values", inQuotes(field.name),
             typeName(field.type));
      const bool hasReadings = field.type != DataType::kString && field.type != DataType::kBinary &&
                               field.type != DataType::kBoolean;
      // Columns kept as text still show how the file writes the numbers of the typed ones.
      const bool isEvidence = !options.inferSchema && !options.types.empty() && !hasReadings;
      given_.push_back(field.type);
      interests_.push_back(field.type == DataType::kNull || isEvidence ? Interest::kUntilText
                           : hasReadings                               ? Interest::kAllCells
                                                                       : Interest::kNone);
    }
  }

  const Context& context_;
  Table table_;
  /// `kNull` for each type that is to be found.
  std::vector<DataType> given_;
  std::vector<Interest> interests_;
  std::optional<Survey> survey_;
  Names notes_;
  Names warnings_;
};

}  // namespace

Inspection inspect(const Context& context, const std::vector<InputFile>& files,
                   const CsvOptions& options, const Names& folderKeys) {
  Table table{.options = options,
              .files = files,
              .texts = std::make_shared<KeptTexts>(context.sharedJob())};
  std::string& encoding = table.options.encoding;
  if (sameName(encoding, "utf-8") || sameName(encoding, "utf8")) encoding.clear();
  if (options.notation) table.nullValues = options.notation->nullValues;
  if (options.nullValue) table.nullValues.push_back(*options.nullValue);

  Attempt first(context, table, options.quoting, folderKeys);
  // The first quote after a backslash may come late in a file.
  if (!options.quoting && first.quoting() == CsvQuoting::kDoubled && first.mayEscapeQuotes()) {
    Attempt escaped(context, table, CsvQuoting::kBackslash, folderKeys);
    if (!escaped.mayEscapeQuotes() || escaped.wentFurtherThan(first))
      return std::move(escaped).finish();
  }
  return std::move(first).finish();
}

}  // namespace iskra::io::csv
