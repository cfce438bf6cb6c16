#include "iskra/ml/auto/trained_model.hpp"

#include "pipelines/feature/columns.hpp"

namespace iskra::ml::automl {

DataFrame readFor(const Context& context, const InputTableOptions& table, const Names& files,
                  CsvOptions options, bool withLabel) {
  options.inferSchema = false;
  options.notation = table.notation();
  for (std::size_t i = 0; i < table.inputCols.size(); ++i)
    options.types[table.inputCols[i]] = parseTypeName(table.inputTypes[i]);
  if (withLabel) options.types[table.labelCol] = parseTypeName(table.labelType);
  return readCsvFiles(context, files, options);
}

PipelineModel loadTrained(const Context& context, const std::string& path) {
  PipelineModel model = PipelineModel::load(context, path);
  if (model.find<InputTable>() == nullptr) {
    fail(
        "{} does not say which columns it takes; use a model from `iskra train`, or start the "
        "pipeline with an InputTable",
        printable(path));
  }
  return model;
}

Column shareOf(std::size_t label) {
  const auto kernel = [label](Inputs in, const RecordBatch& batch) {
    const std::vector<ColumnPtr>& shares = in[0]->vectors().slots;
    return label < shares.size() ? shares[label]
                                 : constantColumn(0.0, DataType::kDouble, batch.rows);
  };
  const Column vectors = checkedColumn("probability", [](const expr::ExprPtr& column) {
    return expr::widenTo(column, DataType::kVector, "shareOf");
  });
  return derived("shareOf", label, {vectors},
                 {.type = DataType::kDouble, .kernel = kernel, .isFallible = false})
      .alias("probability");
}

Target targetOf(const PipelineModel& model) {
  const InputTableOptions& input = model.stage<InputTable>().options();
  const auto* const classes = model.find<IndexToString>();
  return {{input.labelCol, parseTypeName(input.labelType)},
          classes != nullptr ? classes->options().labels : Names()};
}

void warnOfUnseen(const DataFrame& data, const PipelineModel& model) {
  const auto* const indexer = model.find<StringIndexerModel>();
  std::string list;
  for (std::size_t i = 0; indexer != nullptr && i < indexer->options().inputCols.size(); ++i) {
    const std::string& name = indexer->options().inputCols[i];
    const std::vector<Value> known(indexer->labels(i).begin(), indexer->labels(i).end());
    const Row unseen =
        data.filter(!col(name).isin(known)).agg({functions::count(), functions::min(name)}).first();
    if (unseen[0] == Value(0)) continue;
    list += fmt::format("{}{} in {} (such as {})", list.empty() ? "" : ", ", unseen[0].toString(),
                        inQuotes(name), inQuotes(unseen[1].toString()));
  }
  if (!list.empty())
    data.context().warn("values that were unseen or rare in training are treated as missing: " +
                        list);
}

}  // namespace iskra::ml::automl
