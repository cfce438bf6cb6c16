#include <nlohmann/json.hpp>

#include "iskra/frame/functions.hpp"
#include "iskra/ml/indexers.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

constexpr double kMostCategories = 1 << 24;

Names categoriesOf(const DataFrame& data, const std::string& input) {
  const Attributes& attributes = data.schema().field(input).attributes;
  if (attributes && !attributes->front().categories.empty()) return attributes->front().categories;
  const Value largest = data.agg({functions::max(numbersOf(input, "OneHotEncoder"))}).first()[0];
  if (largest.isNull() || !(largest.as<double>() >= 0 && largest.as<double>() < kMostCategories)) {
    fail(
        "the largest value of {} is {}, which is no category number; index the column with "
        "StringIndexer",
        inQuotes(input), largest.toString());
  }
  Names names(static_cast<std::size_t>(largest.as<double>()) + 1);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  return names;
}

Column oneHot(const std::string& input, const std::string& output, Names categories,
              const OneHotEncoderOptions& options) {
  const std::size_t known = categories.size();
  const bool keep = options.handleInvalid == "keep";
  if (keep) categories.emplace_back(kOtherCategory);
  if (options.dropLast && !categories.empty()) categories.pop_back();
  const auto kernel = [=, width = categories.size()](Inputs in, const RecordBatch& batch) {
    const ColumnData& column = *in[0];
    const double* const values = column.doubles().data();
    VectorRows vectors{.width = width,
                       .rowStarts = Buffer<std::size_t>(batch.rows + 1),
                       .indices = Buffer<int>(batch.rows)};
    std::size_t* const starts = vectors.rowStarts.data();
    int* const indices = vectors.indices.data();
    const bool hasNulls = column.hasNulls();
    std::size_t stored = 0;
    for (std::size_t row = 0; row < column.size; ++row) {
      starts[row] = stored;
      if (hasNulls && column.isNull(row)) continue;
      const double value = values[row];
      const bool valid =
          value >= 0 && value < static_cast<double>(known) && (keep || value == std::floor(value));
      if (!valid && !keep) {
        fail(
            "{}{} is {}, but its categories are the whole numbers below {}; set handleInvalid to "
            "keep",
            batch.locate(row), inQuotes(input), column.value(row).toString(), known);
      }
      if (const std::size_t slot = valid ? static_cast<std::size_t>(value) : known; slot < width)
        indices[stored++] = static_cast<int>(slot);
    }
    starts[batch.rows] = stored;
    vectors.indices.truncate(stored);
    vectors.values.assign(stored, 1);
    return share({DataType::kVector, batch.rows, std::move(vectors), column.validity});
  };
  const auto derive = [=](const expr::Exprs& in) {
    // Slots are named after the column that was indexed, if there was one.
    const Attributes& source = in[0]->attributes;
    const auto slots = std::make_shared<std::vector<Attribute>>();
    for (const std::string& category : categories) {
      slots->push_back({fmt::format(
          "{}={}", source && !source->empty() ? source->front().name : input, category)});
    }
    return Derivation{DataType::kVector, kernel, slots};
  };
  return derived("OneHotEncoder", hashValue(known, keep, options.dropLast),
                 {numbersOf(input, "OneHotEncoder")}, derive)
      .alias(output);
}

}  // namespace

void OneHotEncoderOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("handleInvalid", &handleInvalid, "for unseen values: fail, or use one more category")
      .oneOf({"error", "keep"});
  params.add("dropLast", &dropLast, "give the last category no slot, so that it is all zeros");
}

OneHotEncoderModel OneHotEncoder::fit(const DataFrame& data) const {
  std::vector<Names> categories;
  for (const auto& [input, output] : columnPairs(options()))
    categories.push_back(categoriesOf(data, input));
  return {options(), std::move(categories)};
}

OneHotEncoderModel::OneHotEncoderModel(OneHotEncoderOptions options, std::vector<Names> categories)
    : WithOptions(std::move(options)), categories_(std::move(categories)) {
  if (columnPairs(this->options()).size() != categories_.size())
    fail("a OneHotEncoderModel needs categories for each column");
}

OneHotEncoderModel::OneHotEncoderModel(const Json& saved)
    : OneHotEncoderModel(optionsFrom<OneHotEncoderOptions>(saved),
                         saved.at("state").at("categories").get<std::vector<Names>>()) {}

void OneHotEncoderModel::saveState(Json& state) const { state["categories"] = categories_; }

Names OneHotEncoderModel::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> OneHotEncoderModel::edits() const {
  Edit edit;
  for (const auto& [input, output] : columnPairs(options()))
    edit.columns.push_back(oneHot(input, output, categories_[edit.columns.size()], options()));
  return {edit};
}

void BucketizerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("splits", &splits, "at least three ascending bounds; the outer ones may be infinite");
  params
      .add("handleInvalid", &handleInvalid,
           "for NaN: fail, drop the row, or use one more bucket; null stays null unless it is "
           "dropped")
      .oneOf({"error", "skip", "keep"});
}

Bucketizer::Bucketizer(BucketizerOptions options) : WithOptions(std::move(options)) {
  const std::vector<double>& splits = this->options().splits;
  if (splits.size() < 3 || std::ranges::adjacent_find(splits, [](double a, double b) {
                             return !(a < b);
                           }) != splits.end()) {
    fail("splits must be at least three numbers, each greater than the last");
  }
}

Names Bucketizer::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> Bucketizer::edits() const {
  const std::string input = columnPairs(options()).front().first;
  const std::vector<double>& splits = options().splits;
  const bool keep = options().handleInvalid == "keep";
  Names names;
  for (std::size_t i = 1; i < splits.size(); ++i)
    names.push_back(fmt::format("{} to {}", splits[i - 1], splits[i]));
  if (keep) names.emplace_back(kOtherCategory);
  // As in Spark, -0.0 lies below an inner split of 0.0.
  const bool splitsAtZero = std::any_of(splits.begin() + 1, splits.end(), [](double split) {
    return split == 0 && !std::signbit(split);
  });
  const auto kernel = [=](Inputs in, const RecordBatch& batch) {
    const double* const values = in[0]->doubles().data();
    Buffer<double> buckets;
    buckets.generate(batch.rows, [&, hasNulls = in[0]->hasNulls()](std::size_t row) {
      if (hasNulls && in[0]->isNull(row)) return 0.0;
      double value = values[row];
      if (splitsAtZero && std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(-0.0))
        value = -std::numeric_limits<double>::denorm_min();
      const bool missing = std::isnan(value);
      if (missing && keep) return static_cast<double>(splits.size() - 1);
      if (missing || value < splits.front() || value > splits.back()) {
        fail("{}{} is {}, which is in no bucket; {}", batch.locate(row), inQuotes(input),
             in[0]->value(row).toString(),
             missing ? "set handleInvalid to keep or skip"
                     : "widen the splits, to infinity if need be");
      }
      return static_cast<double>(std::upper_bound(splits.begin(), splits.end() - 1, value) -
                                 splits.begin() - 1);
    });
    return doubleColumn(std::move(buckets), in[0]->validity);
  };
  const Column numbers = numbersOf(input, "Bucketizer");
  const Column buckets = derived("Bucketizer", hashValue(splits, keep), {numbers},
                                 {DataType::kDouble, kernel, categorical(input, std::move(names))});
  return {{{buckets.alias(options().outputCol)},
           options().handleInvalid == "skip"
               ? std::optional(numbers.isNotNull() && !functions::isnan(numbers))
               : std::nullopt}};
}

}  // namespace iskra::ml
