#include "expr/evaluator.hpp"
#include "expr/resolve.hpp"
#include "formats/csv/cells.hpp"
#include "formats/csv/csv.hpp"
#include "formats/csv/inspection.hpp"
#include "formats/folder_columns.hpp"
#include "iskra/detail/column/masks.hpp"
#include "plan/logical_plan.hpp"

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
    fail("{} is {}; it must be at least 0", options.optionNames.skipRows, *options.skipRows);
  detail::checkPartitions("readCsv", options.numPartitions);
}

/// A column that has one value for each file.
struct FolderColumn {
  Field field;
  std::vector<Value> values;
};

/// Folders' names are written by programs, so only plain numbers and ISO dates count.
DataType typeOfFolderValue(const std::string& text) {
  if (const auto number = io::parseNumber(text); number && !number->padded && !number->overflows)
    return number->integer ? DataType::kInteger : DataType::kDouble;
  const auto moment = io::parseFixedMoment(text, std::nullopt);
  return !moment ? DataType::kString : moment->hasTime ? DataType::kTimestamp : DataType::kDate;
}

FolderColumn folderColumn(const csv::Table& table, const io::FolderColumns& folders,
                          const std::string& key, DataType type) {
  FolderColumn column{{key, type}, {}};
  std::set<DataType::Kind> found;
  for (const io::InputFile& file : table.files) {
    const std::optional<std::string> text = folders.value(file, key);
    column.values.push_back(text ? Value(*text) : Value());
    if (text) found.insert(typeOfFolderValue(*text));
  }
  if (found.contains(DataType::kDouble)) found.erase(DataType::kInteger);
  if (type == DataType::kNull)
    column.field.type = found.size() == 1 ? *found.begin() : DataType::kString;
  for (std::size_t file = 0; file < table.files.size(); ++file) {
    try {
      column.values[file] = expr::castValue(column.values[file], column.field.type);
    } catch (const Error&) {
      fail("{}: the folder's value of {} is not of type {}; give the column another type with {}",
           printable(table.files[file].path), inQuotes(key), typeName(type),
           table.options.optionNames.types);
    }
  }
  return column;
}

DataType givenType(const CsvOptions& options, const std::string& name) {
  for (const auto& [other, type] : options.types) {
    if (sameName(other, name)) return type;
  }
  if (const auto index = options.schema.find(name)) return options.schema[*index].type;
  return options.inferSchema ? DataType::kNull : DataType::kString;
}

/// The files, and how each column is read from them.
class CsvFiles {
 public:
  CsvFiles(csv::Inspection inspection, const io::FolderColumns& folders)
      : table_(std::move(inspection.table)),
        layout_(std::move(inspection.layout)),
        extents_(std::move(inspection.extents)) {
    const CsvOptions& options = table_.options;
    addColumns(inspection.types.columns, folders, false);
    if (options.textPrefix.empty()) return;
    addColumns({table_.names.size(), csv::ColumnReading{.keepsPadding = true}}, folders, true);
  }

  const Schema& schema() const { return schema_; }
  const detail::LayoutPtr& layout() const { return layout_; }
  const std::string& firstPath() const { return table_.files[0].path; }

  /// Of all that decides which rows and values are read.
  std::uint64_t fingerprint() const {
    std::uint64_t hash = hashValue(rows(), table_.options.keepEmptyRows);
    for (const io::InputFile& file : table_.files) hash = hashValue(hash, file.path);
    for (const Origins& column : columns_) {
      const auto* const own = std::get_if<0>(&column);
      if (own == nullptr) continue;
      const csv::ColumnReading& how = own->second;
      hash = hashValue(hash, how.nulls, how.decimal, how.dates.dayFirst, how.dates.firstYear,
                       how.keepsQuotedEmpty);
    }
    return hash;
  }

  std::int64_t rows() const {
    std::int64_t count = 0;
    for (const std::vector<csv::Extent>& partition : extents_) {
      for (const csv::Extent& extent : partition) count += extent.rows;
    }
    return count;
  }

  /// For each file, whether its folders' values pass the conditions that are only of those.
  std::vector<bool> filesFor(const plan::ScanRequest& request) const {
    expr::Exprs columns;
    plan::ColumnSet ids;
    RecordBatch values{table_.files.size()};
    for (std::size_t i = 0; i < request.columns.size(); ++i) {
      const auto* const folder = std::get_if<FolderColumn>(&columns_[request.positions[i]]);
      if (folder == nullptr) continue;
      ids.insert(expr::idOf(columns.emplace_back(request.columns[i])));
      ColumnBuilder column(folder->field.type);
      for (const Value& value : folder->values) column.add(value);
      values.columns.push_back(column.finish());
    }
    expr::Exprs conditions = request.conditions;
    std::erase_if(conditions,
                  [&](const expr::ExprPtr& condition) { return !plan::usesOnly(condition, ids); });
    std::vector<bool> wanted(values.rows);
    detail::forEachRow(
        expr::Evaluator(conditions, columns).select(values, detail::allRows(values.rows)),
        [&](std::size_t file) { wanted[file] = true; });
    return wanted;
  }

  Stream<RecordBatch> read(int partition, const std::vector<std::size_t>& positions,
                           const std::vector<bool>& files) const {
    for (const csv::Extent& extent : extents_[static_cast<std::size_t>(partition)]) {
      auto left = static_cast<std::size_t>(extent.rows);
      if (left == 0 || !files[extent.file]) continue;
      csv::RowRules rules = table_.rulesFor(extent.file);
      rules.keepsEmptyRows = table_.options.keepEmptyRows;
      csv::RowReader reader = table_.open(extent.file, extent.begin, extent.end, std::move(rules));
      while (left > 0) {
        RecordBatch batch{std::min(left, kFrameBatchRows)};
        if (!positions.empty()) batch = convertNext(reader, extent, left, positions);
        left -= batch.rows;
        co_yield Batch<RecordBatch>({&batch, 1});
      }
    }
  }

 private:
  /// One of the files' own columns, with how to read it, or one that their folders give.
  using Origins = std::variant<std::pair<std::size_t, csv::ColumnReading>, FolderColumn>;

  void addColumns(const std::vector<csv::ColumnReading>& readings, const io::FolderColumns& folders,
                  bool asTyped) {
    const std::string prefix = asTyped ? table_.options.textPrefix : "";
    for (std::size_t i = 0; i < readings.size(); ++i) {
      schema_.push_back({prefix + table_.names[i], readings[i].type});
      columns_.emplace_back(std::pair(i, readings[i]));
    }
    for (const std::string& key : folders.keys()) {
      if (schema_.find(prefix + key)) continue;
      FolderColumn column =
          folderColumn(table_, folders, key,
                       asTyped ? DataType(DataType::kString) : givenType(table_.options, key));
      schema_.push_back({prefix + key, column.field.type});
      columns_.emplace_back(std::move(column));
    }
  }

  /// Up to `most` rows.
  RecordBatch convertNext(csv::RowReader& reader, const csv::Extent& extent, std::size_t most,
                          const std::vector<std::size_t>& positions) const {
    const std::string& path = table_.files[extent.file].path;
    if (!advance(reader)) fail("{} changed while the job ran; run it again", printable(path));
    const csv::Rows& rows = reader.rows();
    RecordBatch batch{std::min(rows.size(), most), std::vector<ColumnPtr>(positions.size()),
                      std::make_shared<const Origin>(
                          Origin{path, extent.firstLine + rows.firstLine(), rows.lineOffsets()})};
    std::vector<std::size_t> indices;
    std::vector<detail::CellsToConvert> cells;
    for (std::size_t index = 0; index < positions.size(); ++index) {
      if (const auto* const folder = std::get_if<FolderColumn>(&columns_[positions[index]])) {
        batch.columns[index] =
            constantColumn(folder->values[extent.file], folder->field.type, batch.rows);
        continue;
      }
      const auto& [own, reading] = std::get<0>(columns_[positions[index]]);
      indices.push_back(index);
      cells.push_back({rows.column(own), reading});
      cells.back().cells.size = batch.rows;
    }
    try {
      auto index = indices.begin();
      for (ColumnPtr& column : detail::convertCells(cells))
        batch.columns[*index++] = std::move(column);
    } catch (csv::Fault& fault) {
      const std::size_t own = std::get<0>(columns_[positions[indices[*fault.column]]]).first;
      fault.line = extent.firstLine + rows.lineOf(static_cast<std::size_t>(fault.line));
      fault.column = table_.dialects[extent.file].positionOf(own);
      throw Error(table_.explain(extent.file, fault));
    }
    return batch;
  }

  /// The survey found no fault, so one now means that the file changed.
  static bool advance(csv::RowReader& reader) {
    try {
      return reader.next();
    } catch (const csv::Fault&) {
      return false;
    }
  }

  csv::Table table_;
  detail::LayoutPtr layout_;
  std::vector<std::vector<csv::Extent>> extents_;
  Schema schema_;
  std::vector<Origins> columns_;
};

class CsvSource final : public plan::Source {
 public:
  CsvSource(const Context& context, std::shared_ptr<const CsvFiles> files)
      : Source(context, fmt::format("readCsv({})", printable(files->firstPath())), files->schema()),
        files_(std::move(files)) {}

  Rdd<RecordBatch> read(const plan::ScanRequest& request) const override {
    const auto planner = [files = files_, positions = request.positions,
                          wanted = files_->filesFor(request)](detail::Node&) {
      return detail::Plan{files->layout(),
                          [&](int partition) { return files->read(partition, positions, wanted); }};
    };
    return Rdd<RecordBatch>(std::make_shared<detail::Node>(context().sharedJob(), name(), planner));
  }

  std::uint64_t fingerprint() const override { return files_->fingerprint(); }

 private:
  std::int64_t countRows() const override { return files_->rows(); }

  std::shared_ptr<const CsvFiles> files_;
};

}  // namespace

io::csv::Opened io::csv::openSource(const Context& context, const Names& paths,
                                    const CsvOptions& options) {
  checkOptions(options);
  const std::vector<io::InputFile> files = io::findInputs(context, [&] {
    std::vector<io::InputFile> all;
    for (const std::string& path : paths)
      std::ranges::move(io::listTextFiles(path), std::back_inserter(all));
    return all;
  });
  const io::FolderColumns folders(paths, files);
  csv::Inspection inspection = csv::inspect(context, files, options, folders.keys());
  CsvNotation notation = std::move(inspection.types.notation);
  auto unsettled = std::move(inspection.types.unsettled);
  const auto table = std::make_shared<const CsvFiles>(std::move(inspection), folders);
  return {std::make_shared<const CsvSource>(context, table), std::move(notation),
          std::move(unsettled)};
}

}  // namespace iskra
