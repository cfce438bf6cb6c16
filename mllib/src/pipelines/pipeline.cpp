#include "iskra/ml/pipeline.hpp"

#include <nlohmann/json.hpp>

#include "iskra/ml/input_table.hpp"

namespace iskra::ml {
namespace {

/// Some maps that agree on the stages fitted so far.
struct Branch {
  std::vector<std::size_t> maps;
  std::vector<TransformerPtr> models;
  DataFrame data;
};

std::vector<Branch> fitBranch(const Estimator& estimator, const Branch& branch,
                              const std::vector<ParamMap>& maps) {
  std::vector<ParamMap> variants;
  std::vector<Branch> branches;
  for (const std::size_t map : branch.maps) {
    ParamMap own = maps[map];
    std::erase_if(own, [&](const Setting& setting) { return !estimator.contains(setting.stage); });
    const auto variant =
        static_cast<std::size_t>(std::ranges::find(variants, own) - variants.begin());
    if (variant == variants.size()) {
      variants.push_back(std::move(own));
      branches.push_back({{}, branch.models, branch.data});
    }
    branches[variant].maps.push_back(map);
  }
  const std::vector<TransformerPtr> models = estimator.fitEach(branch.data, variants);
  for (std::size_t i = 0; i < models.size(); ++i) branches[i].models.push_back(models[i]);
  return branches;
}

/// Applies a stage of the pipeline that starts with `first`. An `InputTable` takes a user's table
/// as it comes, in which a column may well be called "prediction", so its pipeline replaces
/// columns.
DataFrame applyStage(const Transformer& stage, const Transformer& first, const DataFrame& data) {
  return dynamic_cast<const InputTable*>(&first) != nullptr ? stage.transformReplacing(data)
                                                            : stage.transform(data);
}

}  // namespace

PipelineModel::PipelineModel(std::vector<TransformerPtr> stages) : stages_(std::move(stages)) {}

DataFrame PipelineModel::transform(const DataFrame& data) const {
  DataFrame result = data;
  for (const TransformerPtr& stage : stages_) result = applyStage(*stage, *stages_.front(), result);
  return result;
}

std::vector<Edit> PipelineModel::edits() const {
  std::vector<Edit> all;
  for (const TransformerPtr& stage : stages_)
    std::ranges::move(stage->edits(), std::back_inserter(all));
  return all;
}

PipelineModel Pipeline::fit(const DataFrame& data) const {
  return static_cast<const PipelineModel&>(*fitStage(data));
}

bool Pipeline::contains(std::uint64_t stage) const {
  return std::ranges::any_of(stages_, [stage](const AnyStage& own) {
    return own.estimator() != nullptr && own.estimator()->contains(stage);
  });
}

std::uint64_t Pipeline::signature() const {
  std::uint64_t hash = 0;
  for (const AnyStage& stage : stages_) {
    hash = stage.estimator() != nullptr
               ? combineHashes(hash, stage.estimator()->signature())
               : hashValue(hash, stage.transformer()->paramValues().dump());
  }
  return hash;
}

std::vector<TransformerPtr> Pipeline::fitEach(const DataFrame& data,
                                              const std::vector<ParamMap>& maps) const {
  std::vector<Branch> branches{{{}, {}, data}};
  for (std::size_t map = 0; map < maps.size(); ++map) branches[0].maps.push_back(map);
  for (const AnyStage& stage : stages_) {
    std::vector<Branch> next;
    for (Branch& branch : branches) {
      if (stage.estimator() != nullptr) {
        std::ranges::move(fitBranch(*stage.estimator(), branch, maps), std::back_inserter(next));
      } else {
        next.emplace_back(std::move(branch)).models.push_back(stage.transformer());
      }
    }
    branches = std::move(next);
    if (&stage == &stages_.back()) break;
    for (Branch& branch : branches)
      branch.data = applyStage(*branch.models.back(), *branch.models.front(), branch.data);
  }
  std::vector<TransformerPtr> models(maps.size());
  for (const Branch& branch : branches) {
    for (const std::size_t map : branch.maps)
      models[map] = std::make_shared<PipelineModel>(branch.models);
  }
  return models;
}

RowScorer::RowScorer(const Transformer& model, Schema input)
    : inputs_(input.size()), pipeline_(std::move(input)) {
  for (const Edit& edit : model.edits()) {
    if (edit.keep) pipeline_.filter(*edit.keep);
    pipeline_.withColumns(edit.columns);
  }
}

std::optional<Row> RowScorer::score(const std::vector<Value>& values) const {
  if (values.size() != inputs_)
    fail("a row has {} values, but the model takes {}", values.size(), inputs_);
  return pipeline_.apply(values);
}

}  // namespace iskra::ml
