#include "iskra/ml/stage.hpp"

#include <atomic>
#include <nlohmann/json.hpp>

namespace iskra::ml {

Stage::Stage() {
  static std::atomic<std::uint64_t> made = 0;
  id_ = ++made;
}

Params Stage::params() {
  Params params;
  declare(params);
  return params;
}

void Stage::checkParams() {
  for (const Param& param : params()) param.check();
}

// Declaring only takes addresses, and these two only read through them.
std::string Stage::explainParams() const {
  std::string text;
  for (const Param& param : const_cast<Stage*>(this)->params()) text += param.explain() + '\n';
  return text;
}

Json Stage::paramValues() const {
  Json values = Json::object();
  for (const Param& param : const_cast<Stage*>(this)->params()) values[param.name()] = param.get();
  return values;
}

// A parameter that is newer than the file keeps its default.
void loadParams(const Params& params, const Json& saved) {
  for (const auto& entry : saved.at("params").items())
    params.named(entry.key()).load(entry.value());
}

DataFrame Transformer::transform(const DataFrame& data) const {
  for (const std::string& name : newColumns()) {
    if (data.schema().find(name)) {
      fail("{} would add the column {}, which exists already; drop or rename that one first",
           kind(), inQuotes(name));
    }
  }
  DataFrame result = data;
  for (const Edit& edit : edits())
    result = (edit.keep ? result.filter(*edit.keep) : result).withColumns(edit.columns);
  return result;
}

DataFrame Transformer::transformReplacing(const DataFrame& data) const {
  Names taken = newColumns();
  std::erase_if(taken, [&](const std::string& name) { return !data.schema().find(name); });
  return transform(taken.empty() ? data : data.drop(taken));
}

std::vector<Edit> Transformer::edits() const {
  fail("{} cannot work a row at a time; give it `edits`", kind());
}

std::uint64_t Estimator::signature() const {
  return hashValue(std::string(kind()), paramValues().dump());
}

std::shared_ptr<Estimator> Estimator::with(const ParamMap& settings) const {
  std::shared_ptr<Estimator> copy = clone();
  for (const Setting& setting : settings) {
    if (setting.stage == id()) copy->set(setting.name, setting.value);
  }
  return copy;
}

std::vector<TransformerPtr> Estimator::fitEach(const DataFrame& data,
                                               const std::vector<ParamMap>& maps) const {
  std::vector<TransformerPtr> models;
  models.reserve(maps.size());
  for (const ParamMap& map : maps) models.push_back(with(map)->fitStage(data));
  return models;
}

}  // namespace iskra::ml
