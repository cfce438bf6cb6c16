#include "iskra/frame/column_data.hpp"

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/frame/masks.hpp"

namespace iskra {
namespace {

using enum DataType;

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

// Picking many of the texts only renumbers them; picking few copies them, so the rest can be freed.
void gatherTexts(const ColumnData& source, RowNumbers rows, ColumnData& result) {
  if (8 * rows.size() >= source.texts->size()) {
    result.texts = source.texts;
    if (source.codes.empty()) return result.codes.append(rows);
    result.codes = pick(source.codes, rows);
    return;
  }
  Texts texts;
  texts.reserve(rows.size(), source.texts->bytes() / source.texts->size() * rows.size());
  for (const std::uint32_t row : rows) texts.add(source.text(row), source.texts->limit());
  result.texts = std::make_shared<const Texts>(std::move(texts));
}

void packBooleans(ColumnData& column) {
  if (column.type == kBoolean && !column.integers.empty())
    column.flags = detail::nonZeroRows(std::exchange(column.integers, {}));
}

/// Booleans are stored as integers.
auto fieldsOf(auto& column) {
  return std::tie(column.type, column.size, column.nulls, column.integers, column.doubles,
                  column.texts, column.codes, column.width, column.slots, column.rowStarts,
                  column.indices);
}

}  // namespace

Value ColumnData::value(std::size_t row) const {
  if (isNull(row)) return null;
  switch (type) {
    case kBoolean: return flag(row);
    case kDouble: return doubles[row];
    case kString: return std::string(text(row));
    case kDate: return Date{integers[row]};
    case kTimestamp: return Timestamp{integers[row]};
    case kVector: {
      std::vector<double> all(width);
      forEachActive(row, [&](std::size_t slot, double x) { all[slot] = x; });
      return all;
    }
    default: return integers[row];
  }
}

ColumnPtr share(ColumnData column) {
  packBooleans(column);
  return std::make_shared<const ColumnData>(std::move(column));
}

ColumnPtr doubleColumn(Buffer<double> values) {
  const std::size_t size = values.size();
  return share({.type = kDouble, .size = size, .doubles = std::move(values)});
}

ColumnPtr integerColumn(Buffer<std::int64_t> values, DataType type) {
  const std::size_t size = values.size();
  return share({.type = type, .size = size, .integers = std::move(values)});
}

ColumnPtr denseVectorColumn(std::vector<ColumnPtr> slots) {
  const std::size_t size = slots.at(0)->size;
  const std::size_t width = slots.size();
  return share({.type = kVector, .size = size, .width = width, .slots = std::move(slots)});
}

ColumnPtr constantColumn(const Value& value, DataType type, std::size_t size) {
  ColumnBuilder builder(type);
  builder.add(value);
  const ColumnPtr one = builder.finish();
  if (type == kString || type == kVector) return gather(one, Buffer<std::uint32_t>(size, 0));
  ColumnData column{.type = type, .size = size};
  const auto repeat = [size](auto& values, auto first) {
    values.resize(size);
    simd::fill(values.data(), size, [first](std::size_t) { return first; });
  };
  if (type == kBoolean) {
    column.flags = one->flag(0) ? detail::allRows(size) : detail::nullRows(column);
  } else {
    type == kDouble ? repeat(column.doubles, one->doubles[0])
                    : repeat(column.integers, one->integers[0]);
  }
  if (value.isNull()) column.nulls = detail::allRows(size);
  return share(std::move(column));
}

ColumnPtr textColumn(Texts texts, Buffer<std::uint64_t> nulls) {
  const std::size_t size = texts.size();
  return share({.type = kString,
                .size = size,
                .nulls = std::move(nulls),
                .texts = std::make_shared<const Texts>(std::move(texts))});
}

ColumnData withNullsOf(DataType type, std::span<const ColumnPtr> inputs) {
  ColumnData result{.type = type, .size = inputs.front()->size};
  for (const ColumnPtr& input : inputs) {
    if (!result.hasNulls()) result.nulls = input->nulls;
    for (std::size_t word = 0; word < input->nulls.size(); ++word)
      result.nulls[word] |= input->nulls[word];
  }
  return result;
}

ColumnPtr finishColumn(ColumnData column) {
  if (!detail::anyRow(column.nulls)) column.nulls = {};
  if (column.type == kDouble) {
    detail::forEachRow(column.nulls, [&](std::size_t row) { column.doubles[row] = 0; });
  } else if (!column.flags.empty()) {
    for (std::size_t word = 0; word < column.nulls.size(); ++word)
      column.flags[word] &= ~column.nulls[word];
  } else {
    detail::forEachRow(column.nulls, [&](std::size_t row) { column.integers[row] = 0; });
  }
  return share(std::move(column));
}

ColumnPtr gather(const ColumnPtr& column, RowNumbers rows) {
  const ColumnData& source = *column;
  if (source.isSparse()) {
    ColumnBuilder builder(kVector);
    builder.addFrom(source, rows);
    return builder.finish();
  }
  ColumnData result{.type = source.type, .size = rows.size(), .width = source.width};
  if (source.type == kString) {
    gatherTexts(source, rows, result);
  } else if (source.type == kVector) {
    for (const ColumnPtr& slot : source.slots) result.slots.push_back(gather(slot, rows));
  } else if (source.type == kDouble) {
    result.doubles = pick(source.doubles, rows);
  } else if (source.type == kBoolean) {
    result.flags = detail::pickBits(source.flags, rows);
  } else {
    result.integers = pick(source.integers, rows);
  }
  if (source.hasNulls()) result.nulls = detail::pickBits(source.nulls, rows);
  if (!detail::anyRow(result.nulls)) result.nulls = {};
  return share(std::move(result));
}

void ColumnBuilder::endVector(std::size_t width) {
  if (column_.size > nullRows_.size() && width != column_.width) {
    fail("a column has vectors of sizes {} and {}; give every row the same features", column_.width,
         width);
  }
  if (column_.rowStarts.empty()) column_.rowStarts.emplace(0);
  column_.rowStarts.emplace(column_.indices.size());
  column_.width = width;
  ++column_.size;
}

void ColumnBuilder::addNull() {
  nullRows_.emplace(column_.size);
  switch (column_.type) {
    case kDouble: return addDouble(0);
    case kString: return addText({});
    case kVector: return endVector(column_.width);
    default: return addInteger(0);
  }
}

void ColumnBuilder::add(const Value& value) {
  if (value.isNull()) return addNull();
  switch (column_.type) {
    case kBoolean: return addInteger(value.as<bool>() ? 1 : 0);
    case kDouble: return addDouble(value.as<double>());
    case kString: return addText(value.as<std::string>());
    case kDate: return addInteger(value.as<Date>().days);
    case kTimestamp: return addInteger(value.as<Timestamp>().micros);
    case kVector: {
      const auto all = value.as<std::vector<double>>();
      for (std::size_t slot = 0; slot < all.size(); ++slot) addSlot(slot, all[slot]);
      return endVector(all.size());
    }
    default: return addInteger(value.as<std::int64_t>());
  }
}

void ColumnBuilder::addFrom(const ColumnData& source, std::size_t row) {
  if (source.isNull(row)) return addNull();
  switch (column_.type) {
    case kDouble: return addDouble(source.doubles[row]);
    case kString: return addText(source.text(row));
    case kVector:
      source.forEachActive(row, [&](std::size_t slot, double value) { addSlot(slot, value); });
      return endVector(source.width);
    default: return addInteger(source.integer(row));
  }
}

void ColumnBuilder::addFrom(const ColumnData& source, RowNumbers rows) {
  if (column_.type == kVector || column_.type == kBoolean) {
    for (const std::uint32_t row : rows) addFrom(source, row);
    return;
  }
  for (std::size_t i = 0; source.hasNulls() && i < rows.size(); ++i) {
    if (source.isNull(rows[i])) nullRows_.emplace(column_.size + i);
  }
  column_.size += rows.size();
  const auto add = [rows](auto& to, const auto& from) {
    to.generate(rows.size(), [all = from.data(), rows](std::size_t i) { return all[rows[i]]; });
  };
  if (column_.type != kString)
    return column_.type == kDouble ? add(column_.doubles, source.doubles)
                                   : add(column_.integers, source.integers);
  for (const std::uint32_t row : rows) texts_.add(source.text(row), source.texts->limit());
}

ColumnPtr ColumnBuilder::finish() {
  ColumnData column = std::exchange(column_, {.type = column_.type});
  if (column.type == kString)
    column.texts = std::make_shared<const Texts>(std::exchange(texts_, {}));
  for (const std::size_t row : std::exchange(nullRows_, {})) column.setNull(row);
  // Vectors that store every slot are dense.
  if (column.type == kVector && column.width > 0 &&
      column.indices.size() == column.size * column.width) {
    std::vector<ColumnPtr> slots;
    for (std::size_t slot = 0; slot < column.width; ++slot) {
      Buffer<double> values;
      values.generate(column.size,
                      [&](std::size_t row) { return column.doubles[row * column.width + slot]; });
      slots.push_back(doubleColumn(std::move(values)));
    }
    return denseVectorColumn(std::move(slots));
  }
  return share(std::move(column));
}

RecordBatch RecordBatch::gather(RowNumbers selected) const {
  RecordBatch result{selected.size(), columns};
  for (ColumnPtr& column : result.columns) {
    if (column) column = iskra::gather(column, selected);
  }
  if (origin) {
    Origin lines{origin->file, origin->firstLine};
    if (origin->lineOffsets.empty()) {
      lines.lineOffsets.append(selected);
    } else {
      lines.lineOffsets = pick(origin->lineOffsets, selected);
    }
    result.origin = std::make_shared<const Origin>(std::move(lines));
  }
  return result;
}

RecordBatch RecordBatch::slice(std::size_t first, std::size_t count) const {
  if (count == rows) return *this;
  return gather(detail::rowRange(first, count));
}

std::string RecordBatch::locate(std::size_t row) const {
  if (!origin) return "";
  const std::size_t offset = origin->lineOffsets.empty() ? row : origin->lineOffsets[row];
  return fmt::format("{}, line {}: ", printable(origin->file),
                     origin->firstLine + static_cast<std::int64_t>(offset));
}

void Codec<ColumnData>::write(Writer& out, const ColumnData& column) {
  if (!column.flags.empty()) return write(out, detail::withWords(column));
  std::apply([&](const auto&... field) { (encode(out, field), ...); }, fieldsOf(column));
}

void Codec<ColumnData>::read(Reader& in, ColumnData& column) {
  std::apply([&](auto&... field) { (decodeInto(in, field), ...); }, fieldsOf(column));
  column.flags.clear();
  packBooleans(column);
}

std::size_t Codec<ColumnData>::heapBytes(const ColumnData& column) {
  return iskra::heapBytes(column.flags) +
         std::apply([](const auto&... field) { return (iskra::heapBytes(field) + ...); },
                    fieldsOf(column));
}

}  // namespace iskra
