#pragma once

#include "iskra/ml/params.hpp"

/// What the feature stages share.
namespace iskra::ml {

using Inputs = std::span<const ColumnPtr>;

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

/// The named column as doubles. Binding it throws `Error` unless it holds numbers or booleans.
inline Column numbersOf(const std::string& name, std::string_view user) {
  return {name, [name, user](Scope& scope) {
            const bool isFlag = scope.column(name).type == DataType::kBoolean;
            return coerce((isFlag ? col(name).cast(DataType::kDouble) : col(name)).bind(scope),
                          DataType::kDouble, user, name);
          }};
}

/// The column `name`, which `kernel` computes from `input`. It has `attributes`, and can throw.
inline Column derived(const std::string& name, DataType type, const Column& input,
                      Attributes attributes, Kernel kernel) {
  return {name, [=](Scope& scope) {
            Bound bound = applyKernel(type, {input.bind(scope)}, kernel, true);
            bound.attributes = attributes;
            return bound;
          }};
}

inline Attributes categorical(const std::string& name, Names categories) {
  return std::make_shared<const std::vector<Attribute>>(1, Attribute{name, std::move(categories)});
}

/// The category that `handleInvalid = keep` adds.
inline constexpr const char* kOtherCategory = "(other)";

}  // namespace iskra::ml
