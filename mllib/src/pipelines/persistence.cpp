#include "iskra/ml.hpp"
#include "learners/persistence/model_file.hpp"

namespace iskra::ml {
namespace {

constexpr std::string_view kKind = "PipelineModel";
using Loader = TransformerPtr (*)(const Json&);

template <typename Model>
TransformerPtr loadFitted(const Json& saved) {
  return std::make_shared<Model>(saved);
}

template <typename Fixed>
TransformerPtr loadFixed(const Json& saved) {
  return std::make_shared<Fixed>(
      optionsFrom<std::remove_cvref_t<decltype(std::declval<Fixed>().options())>>(saved));
}

PipelineModel pipelineFrom(const Json& state);

std::map<std::string, Loader, std::less<>>& loaders() {
  static std::map<std::string, Loader, std::less<>> all{
      {"PipelineModel",
       [](const Json& saved) -> TransformerPtr {
         return std::make_shared<PipelineModel>(pipelineFrom(saved.at("state")));
       }},
      {"InputTable", loadFixed<InputTable>},
      {"StringIndexerModel", loadFitted<StringIndexerModel>},
      {"IndexToString", loadFixed<IndexToString>},
      {"OneHotEncoderModel", loadFitted<OneHotEncoderModel>},
      {"Bucketizer", loadFixed<Bucketizer>},
      {"ImputerModel", loadFitted<ImputerModel>},
      {"VectorAssembler", loadFixed<VectorAssembler>},
      {"MinMaxScalerModel", loadFitted<MinMaxScalerModel>},
      {"StandardScalerModel", loadFitted<StandardScalerModel>},
      {"LinearModel", loadFitted<LinearModel>},
      {"TreeModel", loadFitted<TreeModel>}};
  return all;
}

Loader loaderOf(std::string_view kind) {
  const auto found = loaders().find(kind);
  if (found == loaders().end())
    fail("the stage {} is unknown; call registerTransformer for it first", inQuotes(kind));
  return found->second;
}

PipelineModel pipelineFrom(const Json& state) {
  std::vector<TransformerPtr> stages;
  for (const Json& saved : state.at("stages"))
    stages.push_back(loaderOf(saved.at("kind").get<std::string>())(saved));
  return PipelineModel(std::move(stages));
}

}  // namespace

void registerTransformer(std::string_view kind, Loader load) {
  loaders()[std::string(kind)] = load;
}

void PipelineModel::saveState(Json& state) const {
  Json& stages = state["stages"] = Json::array();
  for (const TransformerPtr& stage : stages_) {
    loaderOf(stage->kind());  // A file that could not be loaded is not worth writing.
    Json& saved = stages.emplace_back(
        Json{{"kind", stage->kind()}, {"params", stage->paramValues()}, {"state", Json::object()}});
    stage->saveState(saved["state"]);
  }
}

void PipelineModel::save(const Context& context, const std::string& path, bool overwrite) const {
  const auto describe = [&] {
    Json state;
    saveState(state);
    return state;
  };
  saveModel(context, path, kKind, describe, overwrite);
}

PipelineModel PipelineModel::load(const Context& context, const std::string& path) {
  return loadModel(path, context.onRoot([&] { return readFile(path); }), kKind, &pipelineFrom);
}

PipelineModel PipelineModel::load(const std::string& path) {
  return loadModel(path, readFile(path), kKind, &pipelineFrom);
}

}  // namespace iskra::ml
