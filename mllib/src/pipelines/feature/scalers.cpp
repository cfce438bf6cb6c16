#include <nlohmann/json.hpp>

#include "iskra/ml/features.hpp"
#include "learners/linalg/summary.hpp"
#include "pipelines/feature/columns.hpp"
#include "pipelines/feature/vectors.hpp"
#include "pipelines/instances.hpp"

namespace iskra::ml {
namespace {

/// x becomes (x - shift) * factor + base.
struct Affine {
  double shift;
  double factor;
  double base;

  double operator()(double x) const { return (x - shift) * factor + base; }
  static auto fields(auto& self) { return std::tie(self.shift, self.factor, self.base); }
};

Summary summaryOf(const DataFrame& data, const std::string& column) {
  const Instances instances = instancesOf(data, {.features = column, .allowMissing = true});
  Summary summary =
      Summary::of(instances, instances.blocksFor(static_cast<std::size_t>(instances.features)));
  for (std::size_t i = 0; i < summary.features.size(); ++i) {
    if (summary.features[i].count() == 0)
      fail("{} has no values to scale by; drop the column", instances.featureName(i));
  }
  return summary;
}

ColumnPtr scale(const ColumnData& column, const std::vector<Affine>& maps) {
  const VectorRows& vectors = column.vectors();
  if (vectors.isSparse() &&
      std::ranges::all_of(maps, [](const Affine& map) { return map(0) == 0; })) {
    VectorRows scaled = vectors;
    for (std::size_t i = 0; i < scaled.indices.size(); ++i)
      scaled.values[i] = maps[static_cast<std::size_t>(scaled.indices[i])](scaled.values[i]);
    return vectorColumn(std::move(scaled), column.size);
  }
  std::vector<ColumnPtr> slots = denseSlots(column);
  for (std::size_t slot = 0; slot < vectors.width; ++slot) {
    Buffer<double> values;
    values.generate(column.size, [map = maps[slot], x = slots[slot]->doubles().data()](
                                     std::size_t row) { return map(x[row]); });
    slots[slot] = doubleColumn(std::move(values));
  }
  return denseVectorColumn(std::move(slots));
}

/// The slots keep their names, but are no longer categories.
std::vector<Edit> scaling(std::string_view kind, const auto& options,
                          const std::vector<Affine>& maps) {
  const auto [inputCol, outputCol] = columnPairs(options).front();
  const auto derive = [maps, input = inputCol](const expr::Exprs& vectors) {
    const Attributes attributes = vectors[0]->attributes;
    const auto kernel = [=](Inputs in, const RecordBatch& batch) {
      checkVectors(*in[0], batch, input, maps.size(), attributes, true);
      return scale(*in[0], maps);
    };
    const auto slots = std::make_shared<std::vector<Attribute>>();
    for (std::string& name : slotNames(attributes, input, maps.size()))
      slots->push_back({std::move(name)});
    return Derivation{DataType::kVector, kernel, slots};
  };
  const Column scaled =
      derived(std::string(kind), hashValue(maps), {featuresColumn(inputCol)}, derive);
  return {{{scaled.alias(outputCol)}}};
}

void checkSizes(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.empty() || a.size() != b.size()) fail("a scaler needs two figures for each feature");
}

}  // namespace

void MinMaxScalerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("min", &min, "what a feature's least value becomes");
  params.add("max", &max, "what its greatest becomes");
}

MinMaxScalerModel MinMaxScaler::fit(const DataFrame& data) const {
  std::vector<double> least;
  std::vector<double> greatest;
  for (const StatCounter& feature : summaryOf(data, options().inputCol).features) {
    least.push_back(feature.min());
    greatest.push_back(feature.max());
  }
  return {options(), std::move(least), std::move(greatest)};
}

MinMaxScalerModel::MinMaxScalerModel(MinMaxScalerOptions options, std::vector<double> least,
                                     std::vector<double> greatest)
    : WithOptions(std::move(options)), least_(std::move(least)), greatest_(std::move(greatest)) {
  checkSizes(least_, greatest_);
  const double width = this->options().max - this->options().min;
  if (!(width > 0) || std::isinf(width))
    fail("a MinMaxScaler's min must be below its max, and both finite");
}

MinMaxScalerModel::MinMaxScalerModel(const Json& saved)
    : MinMaxScalerModel(optionsFrom<MinMaxScalerOptions>(saved), saved.at("state").at("min"),
                        saved.at("state").at("max")) {}

void MinMaxScalerModel::saveState(Json& state) const {
  state = {{"min", least_}, {"max", greatest_}};
}

Names MinMaxScalerModel::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> MinMaxScalerModel::edits() const {
  const double width = options().max - options().min;
  std::vector<Affine> maps;
  for (std::size_t i = 0; i < least_.size(); ++i) {
    const double range = greatest_[i] - least_[i];
    maps.push_back(range > 0 ? Affine{least_[i], width / range, options().min}
                             : Affine{0, 0, options().min + width / 2});
  }
  return scaling(kind(), options(), maps);
}

void StandardScalerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("withMean", &withMean, "subtract the mean, which makes sparse vectors dense");
  params.add("withStd", &withStd, "divide by the standard deviation");
}

StandardScalerModel StandardScaler::fit(const DataFrame& data) const {
  const Summary summary = summaryOf(data, options().inputCol);
  std::vector<double> means;
  std::vector<double> spreads;
  for (const StatCounter& feature : summary.features) {
    spreads.push_back(summary.stddev(means.size()));
    means.push_back(feature.mean());
  }
  return {options(), std::move(means), std::move(spreads)};
}

StandardScalerModel::StandardScalerModel(StandardScalerOptions options, std::vector<double> means,
                                         std::vector<double> spreads)
    : WithOptions(std::move(options)), means_(std::move(means)), spreads_(std::move(spreads)) {
  checkSizes(means_, spreads_);
}

StandardScalerModel::StandardScalerModel(const Json& saved)
    : StandardScalerModel(optionsFrom<StandardScalerOptions>(saved), saved.at("state").at("mean"),
                          saved.at("state").at("std")) {}

void StandardScalerModel::saveState(Json& state) const {
  state = {{"mean", means_}, {"std", spreads_}};
}

Names StandardScalerModel::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> StandardScalerModel::edits() const {
  std::vector<Affine> maps;
  for (std::size_t i = 0; i < means_.size(); ++i) {
    maps.push_back({options().withMean ? means_[i] : 0,
                    !options().withStd ? 1
                    : spreads_[i] > 0  ? 1 / spreads_[i]
                                       : 0,
                    0});
  }
  return scaling(kind(), options(), maps);
}

}  // namespace iskra::ml
