#pragma once

#include "expr/functions/kernels.hpp"

/// Kernels that work on all of a column's texts at once.
namespace iskra::expr {

inline bool isAscii(const Texts& texts) {
  return simd::fold(texts.bytes(), std::uint8_t{0},
                    [all = texts.all().data()](std::uint8_t bits, std::size_t i) {
                      return static_cast<std::uint8_t>(bits | all[i]);
                    }) < 0x80;
}

/// Calls `use(index, offset in all texts)` where `part`, which is not empty, is within one text:
/// for each place that overlaps no earlier one or, if `use` returns false, for the first in each
/// text.
template <typename Use>
void forEachMatch(const Texts& texts, std::string_view part, const Use& use) {
  const std::string_view all = texts.all();
  const std::size_t* end = texts.ends().data();
  for (std::size_t from = 0, found = 0;
       (found = simd::find(all.substr(from), part)) != std::string_view::npos;) {
    const std::size_t at = from + found;
    while (*end <= at) ++end;
    const bool goesOn =
        at + part.size() <= *end && use(static_cast<std::size_t>(end - texts.ends().data()), at);
    from = goesOn ? at + part.size() : *end;
  }
}

/// Gives a column with a value for each text. `constants` are the other arguments.
using TextKernel = std::function<ColumnPtr(const Texts& texts, const std::vector<Value>& constants,
                                           const DataType& result)>;

/// A function of one text and some further `parameters`, none of which can make it fail. Where they
/// are not constants, `kernel` gets one text at a time. A `result` of `kInt32` is a small integer.
Overload textOverload(DataType::Kind result, std::vector<DataType> parameters, TextKernel kernel);

/// A text column of what `write(text, out)` appends.
template <typename Write>
ColumnPtr mapTexts(const Texts& texts, const Write& write) {
  Texts out;
  out.reserve(texts.size(), texts.bytes() + Texts::kSlack);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    write(texts[i], out);
    out.end();
  }
  out.shrink();
  return textColumn(std::move(out));
}

/// A column of `compute(text)`.
template <typename Compute>
ColumnPtr measureTexts(const Texts& texts, const DataType& type, const Compute& compute) {
  Buffer<std::int64_t> values;
  values.generate(texts.size(),
                  [&](std::size_t i) { return static_cast<std::int64_t>(compute(texts[i])); });
  return makeColumn(type, std::move(values));
}

}  // namespace iskra::expr
