#include <nlohmann/json.hpp>

#include "iskra/detail/column/lookup.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/frame/functions.hpp"
#include "iskra/ml/indexers.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

/// Null for a value that is not among `labels`, if such rows are to be skipped.
Column indexOf(const std::string& input, const std::string& output, Names labels,
               const std::string& handleInvalid) {
  const detail::Lookup indices({labels.begin(), labels.end()}, DataType::kString);
  const bool keep = handleInvalid == "keep";
  const auto other = static_cast<std::uint32_t>(keep ? labels.size() : 0);
  if (keep) labels.emplace_back("__unknown");
  const bool strict = handleInvalid == "error";
  const auto kernel = [=](Inputs in, const RecordBatch& batch) {
    constexpr std::uint32_t kAbsent = detail::Lookup::kAbsent;
    const Buffer<std::uint32_t> found = indices.find(in[0]);
    Buffer<double> result;
    Mask validity;
    result.generate(batch.rows, [other, all = found.data()](std::size_t row) {
      return static_cast<double>(static_cast<int>(all[row] == kAbsent ? other : all[row]));
    });
    for (std::size_t row = 0; !keep && row < batch.rows; ++row) {
      if (found[row] != kAbsent) continue;
      if (strict) {
        fail(
            "{}{} is {}, which the StringIndexer did not see when it was fitted; set handleInvalid "
            "to keep or skip",
            batch.locate(row), inQuotes(input),
            in[0]->isNull(row) ? "null" : inQuotes(in[0]->text(row)));
      }
      detail::setNull(validity, batch.rows, row);
    }
    return doubleColumn(std::move(result), std::move(validity));
  };
  const std::uint64_t identity = hashValue(labels, handleInvalid);
  return derived("StringIndexer", identity, {col(input).cast(DataType::kString)},
                 {DataType::kDouble, kernel, categorical(input, std::move(labels)), strict})
      .alias(output);
}

/// It halves the columns, so that thousands of them make no deep expression.
Column noneIsNull(std::span<const Column> columns) {
  if (columns.size() == 1) return columns[0].isNotNull();
  const std::size_t half = columns.size() / 2;
  return (noneIsNull(columns.first(half)) && noneIsNull(columns.subspan(half))).alias("indexed");
}

/// The rows share `labels`, whose last is the empty text of a null.
ColumnPtr labelsOf(const ColumnData& indices, const std::shared_ptr<const Texts>& labels,
                   const std::string& name) {
  const auto count = static_cast<std::uint32_t>(labels->size() - 1);
  Strings result{labels};
  result.codes.generate(
      indices.size, [&name, count, all = indices.doubles().data()](std::size_t row) {
        const double index = all[row];
        if (index >= 0 && index < count && index == static_cast<std::uint32_t>(index))
          return static_cast<std::uint32_t>(index);
        fail("{} is {}, but there are labels only for 0 to {}", inQuotes(name), index, count - 1);
      });
  detail::forEachNull(indices, [&](std::size_t row) { result.codes[row] = count; });
  return share({DataType::kString, indices.size, std::move(result), indices.validity});
}

}  // namespace

void StringIndexerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params
      .add("handleInvalid", &handleInvalid,
           "for null, NaN and unseen values: fail, drop the row, or use one more index")
      .oneOf({"error", "skip", "keep"});
  params
      .add("stringOrderType", &stringOrderType,
           "the order of the indices; equal frequencies go alphabetically")
      .oneOf({"frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"});
  params
      .add("maxCategories", &maxCategories,
           "index only this many values, and count the rest as unseen; 0 for all")
      .atLeast(0);
  params.add("minFrequency", &minFrequency, "count the values of fewer rows than this as unseen")
      .atLeast(1);
}

StringIndexerModel StringIndexer::fit(const DataFrame& data) const {
  const std::string& order = options().stringOrderType;
  const Column first = order.starts_with("frequency") ? col("count") : col("value");
  std::vector<Names> labels;
  for (const auto& [input, output] : columnPairs(options())) {
    // NaN gets no index, so `handleInvalid` applies to it.
    const Column present = isFloating(data.schema().field(input).type)
                               ? functions::when(!functions::isnan(input), col(input))
                               : col(input);
    DataFrame values =
        data.select({present.cast(DataType::kString).alias("value")})
            .groupBy("value")
            .count()
            .filter(col("value").isNotNull() && col("count") >= options().minFrequency)
            .orderBy({order.ends_with("Desc") ? first.desc() : first, "value"});
    if (options().maxCategories > 0) values = values.limit(options().maxCategories);
    Names& names = labels.emplace_back();
    for (const Row& row : values.collect()) names.push_back(row[0].as<std::string>());
    if (names.empty() && options().handleInvalid != "keep")
      fail("{} has no values to index; drop the column", inQuotes(input));
  }
  return {options(), std::move(labels)};
}

StringIndexerModel::StringIndexerModel(StringIndexerOptions options, std::vector<Names> labels)
    : WithOptions(std::move(options)), labels_(std::move(labels)) {
  if (columnPairs(this->options()).size() != labels_.size())
    fail("a StringIndexerModel needs labels for each column");
}

StringIndexerModel::StringIndexerModel(const Json& saved)
    : StringIndexerModel(optionsFrom<StringIndexerOptions>(saved),
                         saved.at("state").at("labels").get<std::vector<Names>>()) {}

void StringIndexerModel::saveState(Json& state) const { state["labels"] = labels_; }

Names StringIndexerModel::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> StringIndexerModel::edits() const {
  Edit edit;
  for (const auto& [input, output] : columnPairs(options()))
    edit.columns.push_back(
        indexOf(input, output, labels_[edit.columns.size()], options().handleInvalid));
  if (options().handleInvalid == "skip") edit.keep = noneIsNull(edit.columns);
  return {edit};
}

void IndexToStringOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("labels", &labels, "the text of each index; by default the input's own categories");
}

Names IndexToString::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> IndexToString::edits() const {
  const auto [input, output] = columnPairs(options()).front();
  const auto derive = [name = input, given = options().labels](const expr::Exprs& indices) {
    const Attributes& attributes = indices[0]->attributes;
    const Names labels = given.empty() && attributes ? attributes->front().categories : given;
    if (labels.empty())
      fail("IndexToString does not know the categories of {}; give it labels", inQuotes(name));
    const auto texts = std::make_shared<Texts>();
    for (const std::string& label : labels) texts->add(label);
    texts->add({});
    return Derivation{DataType::kString, [name, texts](Inputs in, const RecordBatch&) {
                        return labelsOf(*in[0], texts, name);
                      }};
  };
  const Column texts = derived("IndexToString", hashValue(options().labels),
                               {numbersOf(input, "IndexToString")}, derive);
  return {{{texts.alias(output)}}};
}

}  // namespace iskra::ml
