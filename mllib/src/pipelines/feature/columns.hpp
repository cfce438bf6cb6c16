#pragma once

#include "iskra/ml/params.hpp"

/// What the feature stages share.
namespace iskra::ml {

/// For options with `inputCol`, `outputCol`, `inputCols` and `outputCols`.
void declareColumns(auto& options, Params& params) {
  params.add("inputCol", &options.inputCol, "the column to read");
  params.add("outputCol", &options.outputCol, "the column to add");
  if constexpr (requires { options.inputCols; }) {
    params.add("inputCols", &options.inputCols, "several columns to read");
    params.add("outputCols", &options.outputCols, "a column to add for each");
  }
}

/// Each input with its output. Throws `Error` unless they pair up.
std::vector<std::pair<std::string, std::string>> columnPairs(const auto& options) {
  std::vector<std::pair<std::string, std::string>> pairs;
  bool paired = options.inputCol.empty() == options.outputCol.empty();
  if (!options.inputCol.empty()) pairs.emplace_back(options.inputCol, options.outputCol);
  if constexpr (requires { options.inputCols; }) {
    paired = paired && options.inputCols.size() == options.outputCols.size();
    for (std::size_t i = 0; paired && i < options.inputCols.size(); ++i)
      pairs.emplace_back(options.inputCols[i], options.outputCols[i]);
  }
  if (!paired || pairs.empty())
    fail("a stage needs an inputCol and an outputCol, or as many inputCols as outputCols");
  return pairs;
}

/// The outputs that do not replace their own inputs.
Names newColumnsOf(const auto& options) {
  Names names;
  for (const auto& [input, output] : columnPairs(options)) {
    if (!sameName(input, output)) names.push_back(output);
  }
  return names;
}

/// The named column, as `check` passes it on once its type is known.
Column checkedColumn(const std::string& name,
                     std::function<expr::ExprPtr(const expr::ExprPtr&)> check);

/// Numbers or booleans as doubles. Throws an `Error` that names `user` for any other type.
expr::ExprPtr asNumbers(const expr::ExprPtr& column, std::string_view user);
/// The same for the named column.
Column numbersOf(const std::string& name, std::string user);

/// How a stage computes a column. Its kernel gets the null rows too.
struct Derivation {
  DataType type;
  Kernel kernel;
  Attributes attributes{};
  bool isFallible = true;
};

/// A call of `function`, which `derive` defines for the resolved `inputs`. `identity` is a hash of
/// all else that the values depend on, so that another model's checkpoint is not taken for its own.
Column derived(std::string function, std::uint64_t identity, const std::vector<Column>& inputs,
               std::function<Derivation(const expr::Exprs&)> derive);
/// The same where the inputs' types and attributes do not matter.
Column derived(std::string function, std::uint64_t identity, const std::vector<Column>& inputs,
               Derivation derivation);

inline Attributes categorical(const std::string& name, Names categories) {
  return std::make_shared<const std::vector<Attribute>>(1, Attribute{name, std::move(categories)});
}

/// The category that `handleInvalid = keep` adds.
inline constexpr const char* kOtherCategory = "(other)";

}  // namespace iskra::ml
