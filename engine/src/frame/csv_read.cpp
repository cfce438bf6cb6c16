#include <boost/algorithm/string/case_conv.hpp>

#include "frame/csv_cells.hpp"

namespace iskra {
namespace {
namespace csv = io::csv;

void checkOptions(const CsvOptions& options) {
  const char delimiter = options.delimiter.value_or(',');
  if (static_cast<signed char>(delimiter) <= 0 ||
      std::string_view("\"\r\n").find(delimiter) != std::string_view::npos) {
    fail("the delimiter cannot be {}; use a character such as ',' or ';'",
         inQuotes({&delimiter, 1}));
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',')
    fail("the decimal mark must be '.' or ','");
  if (options.skipRows && *options.skipRows < 0)
    fail("skipRows is {}; it must be at least 0", *options.skipRows);
  detail::checkPartitions("readCsv", options.numPartitions);
}

/// As in Spark: an empty name becomes "_c" and its position, and repeated names get theirs
/// appended.
Names uniqueNames(Names names) {
  std::map<std::string, int> uses;
  const auto folded = [](const std::string& name) {
    return boost::to_lower_copy(name, std::locale::classic());
  };
  for (const std::string& name : names) ++uses[folded(name)];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && uses[folded(names[i])] == 1) continue;
    names[i] = fmt::format("{}{}", names[i].empty() ? "_c" : names[i], i);
    while (uses[folded(names[i])] > 0) names[i] += '_';
    uses[folded(names[i])] = 2;
  }
  return names;
}

void checkSameColumns(const csv::Table& table, const io::InputFile& file,
                      const csv::Dialect& dialect) {
  const Names& expected = table.dialects.front().names;
  const auto [own, first] = std::ranges::mismatch(dialect.names, expected, sameName);
  if (own == dialect.names.end() && first == expected.end()) return;
  csv::report(
      {dialect.headerLine, static_cast<std::size_t>(own - dialect.names.begin()),
       fmt::format(
           "the header has {} where {} has {}; give all files the same columns in the same order",
           own != dialect.names.end() ? inQuotes(*own) : "nothing",
           printable(table.files.front().path),
           first != expected.end() ? inQuotes(*first) : "nothing")},
      file.path, {});
}

csv::Table inspectFiles(const Context& context, const Names& paths, const CsvOptions& options) {
  csv::Table table{{},
                   {},
                   {},
                   options.encoding,
                   options.nullValue,
                   std::make_shared<csv::KeptTexts>(context.sharedJob())};
  if (sameName(table.encoding, "utf-8") || sameName(table.encoding, "utf8")) table.encoding.clear();
  const std::vector<io::InputFile> files = io::findInputs(context, [&] {
    std::vector<io::InputFile> all;
    for (const std::string& path : paths)
      std::ranges::move(io::listFiles(path), std::back_inserter(all));
    return all;
  });
  std::tie(table.files, table.dialects) = context.onRoot([&] {
    std::set<std::string> said;
    for (const io::InputFile& file : files) {
      csv::DialectHints hints{options.header, options.delimiter, options.skipRows, table.encoding};
      if (!table.files.empty())
        hints.header = table.dialects.front().hasHeader ? options.header : false;
      csv::Dialect dialect = csv::sniff(file, hints);
      if (dialect.names.empty()) continue;
      if (!table.files.empty()) checkSameColumns(table, file, dialect);
      for (const std::string& note : dialect.notes) {
        if (said.insert(note).second)
          context.note(fmt::format("{}: {}", printable(file.path), note));
      }
      if (!table.files.empty()) dialect.names.clear();
      table.files.push_back(file);
      table.dialects.push_back(std::move(dialect));
    }
    if (table.files.empty())
      fail("{} is empty; a CSV file needs at least a header",
           printable(paths.empty() ? "the list of files" : paths[0]));
    return std::pair(table.files, table.dialects);
  });
  table.names = uniqueNames(table.dialects.front().names);
  return table;
}

/// The names, and `kNull` for each type that is to be found.
Schema givenSchema(const csv::Table& table, const CsvOptions& options) {
  Schema schema = options.schema;
  if (schema.empty()) {
    schema = detail::schemaOf(
        table.names,
        std::vector(table.names.size(), options.inferSchema ? DataType::kNull : DataType::kString));
  } else if (schema.size() != table.names.size()) {
    fail("{} has {} columns, but the schema has {}; give one field for each",
         printable(table.files[0].path), table.names.size(), schema.size());
  }
  for (const auto& [name, type] : options.types) {
    const auto index = schema.find(name);
    if (!index)
      fail("{} has no column {}; {}", printable(table.files[0].path), inQuotes(name),
           suggest(name, schema.names()));
    schema[*index].type = type;
  }
  for (const Field& field : schema) {
    if (field.type == DataType::kVector)
      fail("column {} cannot be read as a vector; read numbers and assemble them",
           inQuotes(field.name));
  }
  return schema;
}

void remarkOnRows(const Context& context, const csv::Table& table, const csv::Survey& survey) {
  std::int64_t emptyRows = 0;
  std::map<std::size_t, const csv::Extent*> lastOfFile;
  for (const auto& extents : survey.extents) {
    for (const csv::Extent& extent : extents) {
      emptyRows += extent.emptyRows;
      if (extent.rows > 0) lastOfFile[extent.file] = &extent;
    }
  }
  if (emptyRows > 0) context.note(fmt::format("rows of bare delimiters skipped: {}", emptyRows));
  for (const auto& [file, extent] : lastOfFile) {
    if (!extent->totalLine) continue;
    context.warn(fmt::format(
        "{}, line {}: the last row looks like a total, and is read as data; remove it if it is one",
        printable(table.files[file].path), extent->firstLine + *extent->totalLine));
  }
}

struct CsvSource {
  csv::Table table;
  detail::LayoutPtr layout;
  std::vector<std::vector<csv::Extent>> extents;
  std::vector<detail::CsvColumn> columns;

  RecordBatch convert(const csv::RowReader& reader, const csv::Extent& extent,
                      const DataFrame::Needed& needed) const {
    const std::string& path = table.files[extent.file].path;
    RecordBatch batch{reader.rows(), std::vector<ColumnPtr>(columns.size()),
                      std::make_shared<const Origin>(Origin{
                          path, extent.firstLine + reader.firstLine(), reader.lineOffsets()})};
    const std::optional<std::string> noNullValue;
    std::vector<std::size_t> indices;
    std::vector<detail::CellsToConvert> cells;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (!needed[index]) continue;
      indices.push_back(index);
      cells.push_back({reader.column(index % table.names.size()), columns[index],
                       index < table.names.size() ? table.nullValue : noNullValue});
    }
    try {
      auto index = indices.begin();
      for (ColumnPtr& column : detail::convertCells(cells))
        batch.columns[*index++] = std::move(column);
    } catch (const csv::Fault& fault) {
      csv::report({extent.firstLine + reader.lineOf(static_cast<std::size_t>(fault.line)),
                   indices[*fault.column], fault.what},
                  path, table.names);
    }
    return batch;
  }

  Stream<RecordBatch> read(int partition, const DataFrame::Needed& needed) const {
    const bool onlyCounting = std::ranges::count(needed, true) == 0;
    for (const csv::Extent& extent : extents[static_cast<std::size_t>(partition)]) {
      auto left = static_cast<std::size_t>(extent.rows);
      std::optional<csv::RowReader> reader;
      if (left > 0 && !onlyCounting)
        reader.emplace(table.open(extent.file, extent.begin, extent.end));
      while (left > 0) {
        if (reader && (!advance(*reader) || reader->rows() > left)) {
          fail("{} changed while the job ran; run it again",
               printable(table.files[extent.file].path));
        }
        const RecordBatch batch = reader ? convert(*reader, extent, needed)
                                         : RecordBatch{std::min(left, kFrameBatchRows),
                                                       std::vector<ColumnPtr>(columns.size())};
        left -= batch.rows;
        co_yield Batch<RecordBatch>({&batch, 1});
      }
    }
  }

  /// The survey found no fault, so one now means that the file changed.
  static bool advance(csv::RowReader& reader) {
    try {
      return reader.next();
    } catch (const csv::Fault&) {
      return false;
    }
  }
};

}  // namespace

DataFrame readCsv(const Context& context, const std::string& path, const CsvOptions& options) {
  return readCsvFiles(context, {path}, options);
}

DataFrame readCsvFiles(const Context& context, const Names& paths, const CsvOptions& options) {
  checkOptions(options);
  const auto source =
      std::make_shared<CsvSource>(CsvSource{inspectFiles(context, paths, options), {}, {}, {}});
  Schema schema = givenSchema(source->table, options);
  source->table.names = schema.names();

  std::vector<DataType> given;
  std::vector<csv::Interest> interests;
  for (const Field& field : schema) {
    const bool hasReadings = field.type != DataType::kString && field.type != DataType::kBoolean;
    given.push_back(field.type);
    // Columns kept as text still show how the file writes the numbers of the typed ones.
    const bool isEvidence = !options.inferSchema && !options.types.empty() && !hasReadings;
    interests.push_back(field.type == DataType::kNull || isEvidence ? csv::Interest::kUntilText
                        : hasReadings                               ? csv::Interest::kAllCells
                                                                    : csv::Interest::kNone);
  }
  csv::Survey survey(context, source->table, interests, options.numPartitions);
  remarkOnRows(context, source->table, survey);
  source->layout = survey.layout;
  source->extents = std::move(survey.extents);
  source->columns = detail::resolveColumns(context, source->table, survey.profiles, given, options);
  for (std::size_t i = 0; i < schema.size(); ++i) schema[i].type = source->columns[i].type;

  for (std::size_t i = 0; !options.textPrefix.empty() && i < given.size(); ++i) {
    schema.push_back({options.textPrefix + schema[i].name, DataType::kString});
    source->columns.emplace_back();
  }

  return {
      context, std::move(schema), [context, source](const DataFrame::Needed& needed) {
        const auto planner = [source, needed](detail::Node&) {
          return detail::Plan{source->layout,
                              [&](int partition) { return source->read(partition, needed); }};
        };
        const std::string name = fmt::format("readCsv({})", printable(source->table.files[0].path));
        return Rdd<RecordBatch>(std::make_shared<detail::Node>(context.sharedJob(), name, planner));
      }};
}

}  // namespace iskra
