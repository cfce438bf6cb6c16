#include "frame/kernels.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra {

using enum DataType;

Bound Scope::reference(std::size_t index, const Field& field) {
  return {.type = field.type,
          .evaluate = [index](const RecordBatch& batch) { return batch.columns[index]; },
          .inputs = {index},
          .attributes = field.attributes};
}

Bound Scope::column(std::string_view name) {
  const std::size_t index = schema_.indexOf(name);
  return reference(index, schema_[index]);
}

Bound Scope::aggregate(Aggregate /*kind*/, const std::vector<Column>& /*arguments*/,
                       const std::string& name) {
  fail("the aggregate {} cannot be used here; compute it with agg first", printable(name));
}

Column::Column(std::string name, Binder binder)
    : name_(std::move(name)), binder_(std::make_shared<const Binder>(std::move(binder))) {}

Column::Column(const std::string& name)
    : Column(name, [name](Scope& scope) { return scope.column(name); }) {
  isReference_ = true;
}

Column Column::alias(std::string name) const {
  Column renamed = *this;
  renamed.name_ = std::move(name);
  renamed.isReference_ = false;
  return renamed;
}

Column Column::ordered(bool ascending) const {
  Column key = *this;
  key.ascending_ = ascending;
  return key;
}

Column col(const std::string& name) { return name; }

Column lit(const Value& value) {
  return {value.toString(), [value](Scope&) {
            return Bound{.type = value.type(),
                         .evaluate =
                             [value](const RecordBatch& batch) {
                               return constantColumn(value, value.type(), batch.rows);
                             },
                         .constant = value};
          }};
}

Bound applyKernel(DataType type, std::vector<Bound> arguments, Kernel kernel, bool fallible) {
  Bound result = detail::lazyKernel(type, arguments, nullptr);
  result.fallible = result.fallible || fallible;
  result.evaluate = [arguments = std::move(arguments),
                     kernel = std::move(kernel)](const RecordBatch& batch) {
    std::vector<ColumnPtr> values;
    values.reserve(arguments.size());
    for (const Bound& argument : arguments) values.push_back(argument.evaluate(batch));
    return kernel(values, batch);
  };
  return result;
}

Bound coerce(Bound bound, DataType type, std::string_view user, std::string_view name) {
  const DataType from = bound.type;
  const auto isMoment = [](DataType some) { return some == kDate || some == kTimestamp; };
  if (from != type && from != kNull && !(from == kInteger && type == kDouble) &&
      !(isMoment(type) && (isMoment(from) || from == kString))) {
    fail("{} needs {}, but {} is of type {}; convert it with cast", printable(user),
         type == kDouble ? "a number" : fmt::format("type {}", typeName(type)), inQuotes(name),
         typeName(from));
  }
  return detail::castTo(std::move(bound), type, false, std::string(name));
}

DataType commonType(DataType a, DataType b, std::string_view user) {
  const auto [low, high] = std::minmax(a, b);
  if (low == high || low == kNull || (low == kInteger && high == kDouble) ||
      (low >= kString && high != kVector))
    return high;
  fail("{} mixes the types {} and {}; convert one with cast", printable(user), typeName(a),
       typeName(b));
}

namespace detail {

ColumnPtr evaluateWhere(const Bound& bound, const RecordBatch& batch, const Mask& wanted) {
  if (!anyRow(wanted)) return constantColumn(null, bound.type, batch.rows);
  if (!bound.fallible) return bound.evaluate(batch);
  const Buffer<std::uint32_t> rows = rowsOf(wanted);
  if (rows.size() == batch.rows) return bound.evaluate(batch);
  RecordBatch inputs{batch.rows, std::vector<ColumnPtr>(batch.columns.size()), batch.origin};
  for (const std::size_t index : bound.inputs) inputs.columns[index] = batch.columns[index];
  Buffer<std::uint32_t> positions(batch.rows, 0);
  for (std::uint32_t i = 0; i < rows.size(); ++i) positions[rows[i]] = i;
  return gather(bound.evaluate(inputs.gather(rows)), positions);
}

Bound lazyKernel(DataType type, const std::vector<Bound>& arguments,
                 std::function<ColumnPtr(const RecordBatch&)> evaluate) {
  Bound result{type, std::move(evaluate)};
  for (const Bound& argument : arguments) {
    result.inputs.insert(result.inputs.end(), argument.inputs.begin(), argument.inputs.end());
    result.fallible = result.fallible || argument.fallible;
  }
  return result;
}

std::vector<Bound> bindAlike(Scope& scope, const std::vector<Column>& columns,
                             std::string_view user) {
  if (columns.empty()) fail("{} needs at least one column", printable(user));
  std::vector<Bound> bounds;
  DataType type = kNull;
  for (const Column& column : columns)
    type = commonType(type, bounds.emplace_back(column.bind(scope)).type, user);
  for (std::size_t i = 0; i < bounds.size(); ++i)
    bounds[i] = coerce(std::move(bounds[i]), type, user, columns[i].name());
  return bounds;
}

int compareCells(const ColumnData& a, std::size_t i, const ColumnData& b, std::size_t j) {
  switch (a.type) {
    case kDouble: return compareKeys(a.doubles[i], b.doubles[j]);
    case kString: return a.text(i).compare(b.text(j));
    case kVector:
      return compareKeys(a.value(i).as<std::vector<double>>(),
                         b.value(j).as<std::vector<double>>());
    default: return compareKeys(a.integer(i), b.integer(j));
  }
}

std::string callName(std::string_view function, const std::vector<Column>& arguments) {
  std::string list;
  for (const Column& argument : arguments)
    list += (&argument == arguments.data() ? "" : ", ") + argument.name();
  return fmt::format("{}({})", function, list);
}

Column typedFunction(std::string name, DataType result, std::vector<Column> arguments,
                     std::vector<DataType> types, Kernel kernel, bool fallible) {
  if (arguments.size() != types.size()) fail("{} needs {} columns", printable(name), types.size());
  return {
      name, [=](Scope& scope) {
        std::vector<Bound> bounds;
        for (std::size_t i = 0; i < arguments.size(); ++i) {
          bounds.push_back(coerce(arguments[i].bind(scope), types[i], name, arguments[i].name()));
        }
        return applyKernel(result, std::move(bounds), kernel, fallible);
      }};
}

}  // namespace detail
}  // namespace iskra
