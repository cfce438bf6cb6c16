#include "expr/functions/text_kernels.hpp"

namespace iskra::expr {

Overload textOverload(DataType::Kind result, std::vector<DataType> parameters, TextKernel kernel) {
  parameters.insert(parameters.begin(), DataType::kString);
  return [=](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() != parameters.size()) return std::nullopt;
    const DataType type = result == DataType::kInt32 ? arguments.smallInteger() : DataType(result);
    const auto compute = [type, kernel](Inputs in, const RecordBatch& batch) {
      const Mask validity = validityWithScalars(in, batch.rows);
      if (!validity.empty() && !detail::anyRow(validity))
        return constantColumn(null, type, batch.rows);
      const auto othersAt = [&](std::size_t row) {
        std::vector<Value> values;
        for (const ColumnPtr& other : in.subspan(1))
          values.push_back(other->value(rowIn(*other, row)));
        return values;
      };
      if (std::ranges::all_of(in.subspan(1),
                              [](const ColumnPtr& other) { return other->size == 1; }))
        return keepValid(kernel(*withoutDictionary(in[0])->strings().texts, othersAt(0), type),
                         validity);
      ColumnBuilder out(type);
      for (std::size_t row = 0; row < batch.rows; ++row) {
        Texts one;
        one.add(in[0]->text(rowIn(*in[0], row)));
        validity.empty() || detail::hasRow(validity, row)
            ? out.addFrom(*kernel(one, othersAt(row), type), 0)
            : out.addNull();
      }
      return out.finish();
    };
    return Signature{
        .parameters = parameters, .result = type, .kernel = compute, .takesScalars = true};
  };
}

}  // namespace iskra::expr
