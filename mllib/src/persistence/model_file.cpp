#include "persistence/model_file.hpp"

#include <filesystem>

#include "iskra/store/atomic_output.hpp"

namespace iskra::ml {
namespace {

constexpr std::string_view kFormat = "iskra-model";
constexpr int kVersion = 1;

std::string checksumOf(const std::string& model) {
  return fmt::format("{:016x}", hashBytes(asBytes(model)));
}

void checkReplaceable(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  std::string start(64, '\0');
  const std::size_t size = File::open(path).readSome(0, std::as_writable_bytes(std::span(start)));
  if (size > 0 && start.find(kFormat) == std::string::npos) {
    fail("{} exists and is not a model, so it is not overwritten; choose another path",
         printable(path));
  }
}

// Printing or comparing JSON recurses, so depth has to be bounded before either.
Json parseShallow(const std::string& text) {
  constexpr int kDeepest = 64;
  int depth = 0;
  bool inString = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '\\') ++i;
    if (next == '"') inString = !inString;
    if (!inString) depth += next == '[' || next == '{' ? 1 : next == ']' || next == '}' ? -1 : 0;
    if (depth > kDeepest) return nullptr;
  }
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace

void saveModel(const Context& context, const std::string& path, std::string_view kind,
               const Json& model) {
  context.onRoot([&] {
    checkReplaceable(path);
    const std::string body = model.dump();
    writeFileAtomically(
        path, fmt::format(R"({{"format":"{}","version":{},"kind":"{}","checksum":"{}","model":{}}})"
                          "\n",
                          kFormat, kVersion, kind, checksumOf(body), body));
  });
}

void parseModel(const std::string& path, const std::string& text, std::string_view kind,
                FunctionRef<void(const Json&)> read) {
  Json file = parseShallow(text);
  const std::string name = printable(path);
  if (!file.is_object() || file["format"] != kFormat) {
    fail("{} is not an Iskra model, or is truncated; restore it or save the model again", name);
  }
  if (file["version"] != kVersion) {
    fail("{} has model format version {}, but this Iskra reads version {}; upgrade Iskra", name,
         inQuotes(file["version"].dump()), kVersion);
  }
  if (file["kind"] != kind) {
    fail("{} holds a {}, not a \"{}\"; load it as that", name, printable(file["kind"].dump()),
         kind);
  }
  try {
    if (file["checksum"] != checksumOf(file["model"].dump())) fail("its checksum does not match");
    read(file["model"]);
  } catch (const std::exception& error) {
    fail("{} was edited or damaged ({}); restore it or save the model again", name,
         printable(error.what()));
  }
}

int integerFrom(const Json& json) {
  const auto value = json.get<double>();
  if (!json.is_number_integer() || std::abs(value) > std::numeric_limits<int>::max()) {
    fail("{} should be a whole number", value);
  }
  return static_cast<int>(value);
}

Json toJson(const Tree& tree) {
  Json nodes = Json::array();
  for (const TreeNode& node : tree.nodes()) {
    Json& entry = nodes.emplace_back(Json{
        {"prediction", node.prediction}, {"impurity", node.impurity}, {"weight", node.weight}});
    if (!node.classShares.empty()) entry["classShares"] = node.classShares;
    if (node.isLeaf()) continue;
    if (node.missingLeft) entry["missingLeft"] = true;
    entry["feature"] = node.feature;
    entry["gain"] = node.gain;
    entry["left"] = node.left;
    if (node.leftCategories.empty()) {
      entry["threshold"] = node.threshold;
    } else {
      entry["leftCategories"] = node.leftCategories;
    }
  }
  return {{"numFeatures", tree.numFeatures()}, {"nodes", std::move(nodes)}};
}

Tree treeFrom(const Json& json) {
  std::vector<TreeNode> nodes;
  for (const Json& entry : json.at("nodes")) {
    TreeNode& node = nodes.emplace_back(TreeNode{.prediction = entry.at("prediction"),
                                                 .impurity = entry.at("impurity"),
                                                 .weight = entry.at("weight")});
    node.classShares = entry.value("classShares", std::vector<double>());
    if (!entry.contains("feature")) continue;
    node.missingLeft = entry.value("missingLeft", false);
    node.feature = integerFrom(entry.at("feature"));
    node.gain = entry.at("gain");
    node.left = integerFrom(entry.at("left"));
    if (entry.contains("threshold")) {
      node.threshold = entry.at("threshold");
    } else {
      for (const Json& category : entry.at("leftCategories"))
        node.leftCategories.push_back(integerFrom(category));
    }
  }
  return {std::move(nodes), integerFrom(json.at("numFeatures"))};
}

}  // namespace iskra::ml
