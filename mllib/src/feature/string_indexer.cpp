#include <nlohmann/json.hpp>

#include "feature/columns.hpp"
#include "iskra/frame/functions.hpp"
#include "iskra/ml/indexers.hpp"
#include "iskra/rdd/key_table.hpp"

namespace iskra::ml {
namespace {

using Indices = detail::KeyTable<std::string, std::size_t>;

/// Each row's index, or null for a value that is null or has none.
ColumnPtr lookUp(const Indices& indices, const ColumnData& texts) {
  constexpr double kNone = -1;
  std::string key;
  const auto indexOf = [&, find = indices.finder()](std::string_view text) {
    key = text;
    const auto* const entry = find(key, hashKey(key));
    return entry != nullptr ? static_cast<double>(entry->second) : kNone;
  };
  Buffer<double> ofText;
  ofText.generate(texts.texts->size(), [&](std::size_t i) { return indexOf((*texts.texts)[i]); });
  ColumnData result{.type = DataType::kDouble, .size = texts.size};
  result.doubles.generate(texts.size, [&](std::size_t row) {
    return ofText[texts.codes.empty() ? row : texts.codes[row]];
  });
  for (std::size_t row = 0; row < texts.size; ++row) {
    if (result.doubles[row] != kNone && !texts.isNull(row)) continue;
    result.doubles[row] = 0;
    result.setNull(row);
  }
  return share(std::move(result));
}

Edit indexEdit(const std::string& input, const std::string& output, Names labels,
               const std::string& handleInvalid) {
  const auto indices = std::make_shared<Indices>();
  for (std::size_t index = 0; index < labels.size(); ++index) (*indices)[labels[index]] = index;
  const auto other = static_cast<double>(labels.size());
  const bool keep = handleInvalid == "keep";
  if (keep) labels.emplace_back(kOtherCategory);
  const auto kernel = [=, strict = handleInvalid == "error"](Inputs in, const RecordBatch& batch) {
    ColumnPtr found = lookUp(*indices, *in[0]);
    if (!found->hasNulls() || (!keep && !strict)) return found;
    Buffer<double> filled = found->doubles;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (!found->isNull(row)) continue;
      if (strict) {
        fail(
            "{}{} is {}, which the StringIndexer did not see when it was fitted; set handleInvalid "
            "to keep or skip",
            batch.locate(row), inQuotes(input),
            in[0]->isNull(row) ? "null" : inQuotes(in[0]->text(row)));
      }
      filled[row] = other;
    }
    return doubleColumn(std::move(filled));
  };
  const Column index = derived(output, DataType::kDouble, col(input).cast(DataType::kString),
                               categorical(input, std::move(labels)), kernel);
  return {{index}, handleInvalid == "skip" ? std::optional(index.isNotNull()) : std::nullopt};
}

}  // namespace

void StringIndexerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params
      .add("handleInvalid", &handleInvalid,
           "for null and unseen values: fail, drop the row, or use one more index")
      .oneOf({"error", "skip", "keep"});
  params
      .add("stringOrderType", &stringOrderType,
           "the order of the indices; equal frequencies go alphabetically")
      .oneOf({"frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"});
  params
      .add("maxCategories", &maxCategories,
           "index only this many values, and count the rest as unseen; 0 for all")
      .atLeast(0);
}

StringIndexerModel StringIndexer::fit(const DataFrame& data) const {
  const std::string& order = options().stringOrderType;
  const Column first = order.starts_with("frequency") ? col("count") : col("value");
  std::vector<Names> labels;
  for (const auto& [input, output] : columnPairs(options())) {
    DataFrame values = data.select({col(input).cast(DataType::kString).alias("value")})
                           .groupBy("value")
                           .count()
                           .dropna()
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

std::vector<Edit> StringIndexerModel::edits() const {
  std::vector<Edit> edits;
  for (const auto& [input, output] : columnPairs(options())) {
    edits.push_back(indexEdit(input, output, labels_[edits.size()], options().handleInvalid));
  }
  return edits;
}

void IndexToStringOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("labels", &labels, "the text of each index; by default the input's own categories");
}

std::vector<Edit> IndexToString::edits() const {
  const auto [input, output] = columnPairs(options()).front();
  const auto bind = [name = input, given = options().labels](Scope& scope) {
    const Attributes attributes = scope.column(name).attributes;
    const Names labels = given.empty() && attributes ? attributes->front().categories : given;
    if (labels.empty())
      fail("IndexToString does not know the categories of {}; give it labels", inQuotes(name));
    const auto labelOf = [name, labels](double index) -> std::string_view {
      if (index >= 0 && index < static_cast<double>(labels.size()) && index == std::floor(index))
        return labels[static_cast<std::size_t>(index)];
      fail("{} is {}, but there are labels only for 0 to {}", inQuotes(name), index,
           labels.size() - 1);
    };
    return udf(labelOf, "IndexToString")(name).bind(scope);
  };
  return {{{Column(output, bind)}}};
}

}  // namespace iskra::ml
