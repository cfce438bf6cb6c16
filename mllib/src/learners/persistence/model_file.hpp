#pragma once

#include <nlohmann/json.hpp>

#include "iskra/mllib/tree/tree.hpp"
#include "iskra/rdd/context.hpp"

/// The envelope that every saved model shares: format, version, kind and checksum.
namespace iskra::ml {

using Json = nlohmann::json;

/// Collective. Only rank 0 calls `describe`. Unless `overwrite`, it replaces only an earlier model.
void saveModel(const Context& context, const std::string& path, std::string_view kind,
               FunctionRef<Json()> describe, bool overwrite = false);

/// Checks the envelope of `text`, which came from `path`, and passes the model to `read`. Whatever
/// is wrong, there or in `read`, becomes an `Error` that names the file.
void parseModel(const std::string& path, const std::string& text, std::string_view kind,
                FunctionRef<void(const Json&)> read);

/// The same, for a `read` that returns the model.
template <typename Read>
auto loadModel(const std::string& path, const std::string& text, std::string_view kind,
               const Read& read) {
  std::optional<std::invoke_result_t<Read, const Json&>> model;
  parseModel(path, text, kind, [&](const Json& json) { model.emplace(read(json)); });
  return std::move(model).value();
}

/// Throws `Error` for a fraction or a number out of range, which `get<int>` would let through.
int integerFrom(const Json& json);

Json bytesToJson(ByteView bytes);
Bytes bytesFrom(const Json& json);

Json toJson(const Tree& tree);
Tree treeFrom(const Json& json);

}  // namespace iskra::ml
