#include "iskra/column/column_builder.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"

// Columns of other columns' rows.
namespace iskra {
namespace {
using namespace detail;

template <typename T>
Buffer<T> pick(const Buffer<T>& values, RowNumbers rows) {
  Buffer<T> picked(rows.size());
  T* const out = picked.data();
  const T* const all = values.data();
  const std::uint32_t* const at = rows.data();
  const std::size_t count = rows.size();
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) out[i] = all[at[i]];
  return picked;
}

Strings copyTexts(const Texts& source, RowNumbers indices) {
  std::size_t bytes = Texts::kSlack;
  for (const std::uint32_t index : indices) {
    __builtin_prefetch(source[index].data());
    bytes += source[index].size();
  }
  Texts texts;
  texts.reserve(indices.size(), bytes);
  for (const std::uint32_t index : indices) texts.add(source[index], source.limit());
  return {std::make_shared<const Texts>(std::move(texts))};
}

// Picking many of the texts only renumbers them; picking few copies them, so the rest can be freed.
Strings gatherStrings(const Strings& source, RowNumbers rows) {
  Strings coded{source.texts};
  source.codes.empty() ? coded.codes.append(rows) : void(coded.codes = pick(source.codes, rows));
  if (!rows.empty() && 8 * rows.size() >= source.texts->size()) return coded;
  return copyTexts(*source.texts, coded.codes);
}

Lists gatherLists(const Lists& source, RowNumbers rows) {
  Buffer<std::uint32_t> offsets(1, 0);
  Buffer<std::uint32_t> elements;
  for (const std::uint32_t row : rows) {
    elements.generate(source.offsets[row + 1] - source.offsets[row], [&](std::size_t i) {
      return static_cast<std::uint32_t>(source.offsets[row] + i);
    });
    if (elements.size() > UINT32_MAX)
      fail("a batch has over 2^32 elements in arrays; make them shorter");
    offsets.emplace(static_cast<std::uint32_t>(elements.size()));
  }
  return {std::move(offsets), gather(source.elements, elements)};
}

std::vector<ColumnPtr> gatherEach(std::vector<ColumnPtr> columns, RowNumbers rows) {
  for (ColumnPtr& column : columns) column = gather(column, rows);
  return columns;
}

Mask validityOfAll(std::span<const ColumnPtr> parts, std::size_t rows) {
  Mask validity;
  std::size_t start = 0;
  for (const ColumnPtr& part : parts) {
    forEachNull(*part, [&](std::size_t row) { setNull(validity, rows, start + row); });
    start += part->size;
  }
  return validity;
}

}  // namespace

ColumnPtr gather(const ColumnPtr& column, RowNumbers rows) {
  if (column->is<VectorRows>() && column->vectors().isSparse()) {
    ColumnBuilder builder(column->type);
    builder.addFrom(*column, rows);
    return builder.finish();
  }
  using Layout = ColumnLayout;
  Layout layout = std::visit(
      Overloaded{[&](const Flags& flags) -> Layout { return Flags{pickBits(flags.bits, rows)}; },
                 [&]<typename T>(const Buffer<T>& values) -> Layout { return pick(values, rows); },
                 [&](const Strings& strings) -> Layout { return gatherStrings(strings, rows); },
                 [&](const Lists& lists) -> Layout { return gatherLists(lists, rows); },
                 [&](const Structs& structs) -> Layout {
                   return Structs{gatherEach(structs.fields, rows)};
                 },
                 [&](const VectorRows& dense) -> Layout {
                   return VectorRows{dense.width, gatherEach(dense.slots, rows)};
                 }},
      column->layout);
  return share({column->type, rows.size(), std::move(layout),
                column->hasNulls() ? pickBits(column->validity, rows) : Mask()});
}

ColumnPtr repeat(const ColumnPtr& one, std::size_t size) {
  if (size == 1) return one;
  const auto with = [&](ColumnLayout layout) {
    return share({one->type, size, std::move(layout), one->hasNulls() ? noRows(size) : Mask()});
  };
  return std::visit(
      Overloaded{
          [&](const Flags&) { return with(Flags{one->flag(0) ? allRows(size) : noRows(size)}); },
          [&]<typename T>(const Buffer<T>& first) {
            Buffer<T> values(size);
            simd::fill(values.data(), size, [value = first[0]](std::size_t) { return value; });
            return with(std::move(values));
          },
          [&](const auto&) { return gather(one, Buffer<std::uint32_t>(size, 0)); }},
      one->layout);
}

ColumnPtr withoutDictionary(const ColumnPtr& strings) {
  const auto& [texts, codes] = strings->strings();
  if (codes.empty()) return strings;
  return share({strings->type, strings->size, copyTexts(*texts, codes), strings->validity});
}

ColumnPtr concatenate(std::span<const ColumnPtr> parts) {
  if (parts.size() == 1) return parts[0];
  const ColumnData& first = *parts[0];
  std::size_t rows = 0;
  for (const ColumnPtr& part : parts) rows += part->size;
  const auto byCells = [&] {
    ColumnBuilder all(first.type);
    for (const ColumnPtr& part : parts) all.addFrom(*part, rowRange(0, part->size));
    return all.finish();
  };
  return std::visit(
      Overloaded{[&]<typename T>(const Buffer<T>&) {
                   // Decimals of one type can differ in width.
                   if (!std::ranges::all_of(parts, &ColumnData::is<Buffer<T>>)) return byCells();
                   Buffer<T> all;
                   all.reserve(rows);
                   for (const ColumnPtr& part : parts) all.append(part->as<Buffer<T>>());
                   return share({first.type, rows, std::move(all), validityOfAll(parts, rows)});
                 },
                 [&](const Strings&) {
                   std::size_t bytes = 0;
                   for (const ColumnPtr& part : parts) bytes += valueBytes(*part) - 8 * part->size;
                   Texts all;
                   all.reserve(rows, bytes);
                   for (const ColumnPtr& part : parts)
                     all.addAll(*withoutDictionary(part)->strings().texts);
                   return textColumn(std::move(all), validityOfAll(parts, rows), first.type);
                 },
                 [&](const auto&) { return byCells(); }},
      first.layout);
}

ColumnPtr keepValid(const ColumnPtr& column, const Mask& validity) {
  if (validity.empty()) return column;
  const Mask lost = presentRows(*column) - validity;
  if (!anyRow(lost)) return column;
  ColumnData result = *column;
  result.validity = presentRows(*column) & validity;
  bool isEmptyThere = column->is<Strings>();
  forEachRow(lost,
             [&](std::size_t row) { isEmptyThere = isEmptyThere && column->text(row).empty(); });
  if (isEmptyThere) return share(std::move(result));
  return std::visit(Overloaded{[&](Flags& flags) {
                                 flags.bits = flags.bits - lost;
                                 return share(std::move(result));
                               },
                               [&]<typename T>(Buffer<T>& values) {
                                 forEachRow(lost, [&](std::size_t row) { values[row] = 0; });
                                 return share(std::move(result));
                               },
                               [&](auto&) {
                                 ColumnBuilder kept(column->type);
                                 for (std::size_t row = 0; row < column->size; ++row)
                                   hasRow(validity, row) ? kept.addFrom(*column, row)
                                                         : kept.addNull();
                                 return kept.finish();
                               }},
                    result.layout);
}

}  // namespace iskra
