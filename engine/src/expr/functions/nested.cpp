#include "column/keys/sort_keys.hpp"
#include "expr/functions/kernels.hpp"
#include "expr/registry.hpp"
#include "expr/resolve.hpp"

// Making arrays, maps and structs, and taking them apart.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;

/// Row 0 of each column, then row 1 of each, and so on.
ColumnPtr interleave(const std::vector<ColumnPtr>& columns, const DataType& type,
                     std::size_t rows) {
  if (columns.empty()) return ColumnBuilder(type).finish();
  Buffer<std::uint32_t> order;
  order.generate(rows * columns.size(), [&](std::size_t i) {
    return static_cast<std::uint32_t>(i % columns.size() * rows + i / columns.size());
  });
  return gather(concatenate(columns), order);
}

ColumnPtr listsOf(const DataType& type, std::size_t rows, ColumnPtr elements) {
  Buffer<std::uint32_t> offsets;
  offsets.generate(rows + 1, [each = elements->size / rows](std::size_t row) {
    return static_cast<std::uint32_t>(row * each);
  });
  return share({type, rows, Lists{std::move(offsets), std::move(elements)}});
}

std::optional<Signature> makeArray(const Arguments& arguments) {
  const DataType type = DataType::array(arguments.commonType());
  const auto kernel = [type](Inputs in, const RecordBatch& batch) {
    return listsOf(type, batch.rows,
                   interleave({in.begin(), in.end()}, type.element(), batch.rows));
  };
  return Signature{.parameters = std::vector(arguments.size(), type.element()),
                   .result = type,
                   .kernel = kernel,
                   .propagatesNulls = false};
}

std::optional<Signature> makeMap(const Arguments& arguments) {
  if (arguments.size() % 2 != 0) return std::nullopt;
  const DataType type = DataType::map(arguments.commonType(0, 2), arguments.commonType(1, 2));
  const auto kernel = [type](Inputs in, const RecordBatch& batch) {
    Structs entries;
    for (const Field& part : type.element().fields()) {
      std::vector<ColumnPtr> columns;
      for (std::size_t i = entries.fields.size(); i < in.size(); i += 2) columns.push_back(in[i]);
      entries.fields.push_back(interleave(columns, part.type, batch.rows));
    }
    const std::size_t each = in.size() / 2;
    visitRows(
        batch.rows, {},
        [&](std::size_t row) {
          checkMapKeys(gather(entries.fields[0], rowRange(row * each, each)));
        },
        [] {});
    return listsOf(type, batch.rows,
                   share({type.element(), batch.rows * each, std::move(entries)}));
  };
  Signature signature{.parameters = {},
                      .result = type,
                      .kernel = kernel,
                      .isFallible = true,
                      .propagatesNulls = false};
  for (std::size_t i = 0; i < arguments.size(); ++i)
    signature.parameters.push_back(type.element().fields()[i % 2].type);
  return signature;
}

/// Null unless that argument is a constant text.
const std::string* nameAt(const Arguments& arguments, std::size_t index) {
  const Value* const name = arguments.constant(index);
  return name != nullptr && name->kind() == kString ? &name->get<std::string>() : nullptr;
}

std::optional<Signature> makeStruct(const Arguments& arguments) {
  std::vector<Field> fields;
  std::vector<DataType> parameters;
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    if (nameAt(arguments, i) == nullptr || i + 1 == arguments.size()) return std::nullopt;
    fields.push_back({*nameAt(arguments, i), arguments.type(i + 1)});
    parameters.insert(parameters.end(), {kString, arguments.type(i + 1)});
  }
  const DataType type = DataType::structOf(std::move(fields));
  const auto kernel = [type](Inputs in, const RecordBatch& batch) {
    Structs structs;
    for (std::size_t i = 1; i < in.size(); i += 2) structs.fields.push_back(in[i]);
    return share({type, batch.rows, std::move(structs)});
  };
  return Signature{
      .parameters = parameters, .result = type, .kernel = kernel, .propagatesNulls = false};
}

std::optional<Signature> fieldOf(const Arguments& arguments) {
  if (arguments.size() != 2 || arguments.type(0) != kStruct || nameAt(arguments, 1) == nullptr)
    return std::nullopt;
  const Schema fields(arguments.type(0).fields().begin(), arguments.type(0).fields().end());
  const std::string& name = *nameAt(arguments, 1);
  const auto index = fields.find(name);
  if (!index)
    fail("{} has no field {}; {}", inQuotes(nameOf(*arguments.all[0])), inQuotes(name),
         suggest(name, fields.names()));
  return Signature{
      {arguments.type(0), kString}, fields[*index].type, [index](Inputs in, const RecordBatch&) {
        return in[0]->as<Structs>().fields[*index];
      }};
}

/// The element of an array at a position counted from `first`.
Overload elementOf(std::int64_t first) {
  return [first](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() != 2 || arguments.type(0) != kArray) return std::nullopt;
    const auto kernel = [first](Inputs in, const RecordBatch& batch) {
      const Lists& lists = in[0]->as<Lists>();
      ColumnBuilder out(lists.elements->type);
      const auto addElement = [&](std::size_t row) {
        const std::int64_t size = lists.offsets[row + 1] - lists.offsets[row];
        const std::int64_t given = in[1]->integers()[row];
        const std::int64_t index = given < 0 ? (first == 1 ? size + given : -1) : given - first;
        if (index < 0 || index >= size)
          fail("the array has {} elements, counted from {}; check its size first", size, first);
        out.addFrom(*lists.elements, lists.offsets[row] + static_cast<std::size_t>(index));
      };
      visitRows(batch.rows, validityOf(in), addElement, [&] { out.addNull(); });
      return out.finish();
    };
    return Signature{{arguments.type(0), kInteger}, arguments.type(0).element(), kernel, true};
  };
}

std::optional<Signature> valueOfKey(const Arguments& arguments) {
  if (arguments.size() != 2 || arguments.type(0) != kMap) return std::nullopt;
  const std::vector<Field>& entry = arguments.type(0).element().fields();
  const auto kernel = [](Inputs in, const RecordBatch& batch) {
    const Lists& lists = in[0]->as<Lists>();
    const std::vector<ColumnPtr>& entries = lists.elements->as<Structs>().fields;
    const Texts keys = sortKeys({entries.data(), 1});
    const Texts wanted = sortKeys(in.subspan(1));
    ColumnBuilder out(entries[1]->type);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      std::size_t i = lists.offsets[row];
      while (i < lists.offsets[row + 1] && keys[i] != wanted[row]) ++i;
      i < lists.offsets[row + 1] ? out.addFrom(*entries[1], i) : out.addNull();
    }
    return out.finish();
  };
  return Signature{{arguments.type(0), entry[0].type}, entry[1].type, kernel};
}

std::optional<Signature> sizeOf(const Arguments& arguments) {
  if (arguments.size() != 1 || (arguments.type(0) != kArray && arguments.type(0) != kMap))
    return std::nullopt;
  const DataType type = arguments.smallInteger();
  return Signature{{arguments.type(0)}, type, [type](Inputs in, const RecordBatch& batch) {
                     return mapAllRows(
                         type, batch.rows, in[0]->validity,
                         [offsets = in[0]->as<Lists>().offsets.data()](std::size_t row) {
                           return std::int64_t{offsets[row + 1] - offsets[row]};
                         });
                   }};
}

}  // namespace

void addNested(Registry& registry) {
  registry.addOverload("array", "An array of the values.", makeArray);
  registry.addOverload("map", "A map of keys and values, given by turns.", makeMap);
  registry.addOverload("named_struct",
                       "A struct of constant names and their values, given by turns.", makeStruct);
  registry.addOverload("size", "The number of elements in an array or a map.", sizeOf);
  registry.addOverload("element_at",
                       "An array's element, from 1 or from -1 at the end, or a map's value.",
                       elementOf(1));
  registry.addOverload("element_at", "", valueOfKey);
  registry.addOverload("get_field", "", fieldOf).print = printedAs("{}.{}");
  for (const Overload& overload : {elementOf(0), Overload(valueOfKey), Overload(fieldOf)})
    registry.addOverload("get_item", "", overload).print = printedAs("{}[{}]");
}

}  // namespace iskra::expr
