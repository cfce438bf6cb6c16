#pragma once

#include "iskra/column/texts.hpp"
#include "iskra/column/value.hpp"
#include "iskra/detail/base/assert.hpp"

namespace iskra {

struct ColumnData;
using ColumnPtr = std::shared_ptr<const ColumnData>;
using RowNumbers = std::span<const std::uint32_t>;
/// A bit for each row. Those past the last row are zero.
using Mask = Buffer<std::uint64_t>;

/// Booleans, and the rows of a column whose type is null.
struct Flags {
  Mask bits;
};

/// Strings and binaries: a text for each row, or a dictionary if there are `codes`.
struct Strings {
  std::shared_ptr<const Texts> texts;
  Buffer<std::uint32_t> codes{};
};

/// Arrays and maps. Row i has the elements from `offsets[i]` to `offsets[i + 1]`.
struct Lists {
  Buffer<std::uint32_t> offsets;
  ColumnPtr elements;
};

/// Where a struct is null, so is each of its fields.
struct Structs {
  std::vector<ColumnPtr> fields;
};

/// Dense vectors are a column of doubles for each slot; sparse ones are compressed rows.
struct VectorRows {
  std::size_t width = 0;
  std::vector<ColumnPtr> slots{};
  Buffer<std::size_t> rowStarts{};
  Buffer<int> indices{};
  Buffer<double> values{};

  bool isSparse() const { return !rowStarts.empty(); }

  /// Calls `use(slot, value)` for what a vector stores.
  template <typename Use>
  void forEachActive(std::size_t row, const Use& use) const;
};

/// Every way in which a column holds its values. A date or an interval of months has 32 bits, and
/// a time or another interval 64. A decimal has 64, or 128 if its type has over 18 digits and some
/// value of the batch needs them.
using ColumnLayout =
    std::variant<Flags, Buffer<std::int8_t>, Buffer<std::int16_t>, Buffer<std::int32_t>,
                 Buffer<std::int64_t>, Buffer<Int128>, Buffer<float>, Buffer<double>, Strings,
                 Lists, Structs, VectorRows>;

/// The values of one column in one batch, in Arrow's layout. A null's slot is zero or empty.
struct ColumnData {
  DataType type{};
  std::size_t size = 0;
  ColumnLayout layout{};
  /// Set for each row that is not null. Empty if none is null.
  Mask validity{};

  bool hasNulls() const { return !validity.empty(); }
  bool isNull(std::size_t row) const {
    return hasNulls() && (validity[row / 64] >> (row % 64) & 1) == 0;
  }

  template <typename Layout>
  bool is() const {
    return std::holds_alternative<Layout>(layout);
  }
  template <typename Layout>
  const Layout& as() const {
    ISKRA_ASSERT(is<Layout>());
    return *std::get_if<Layout>(&layout);
  }
  const Mask& flags() const { return as<Flags>().bits; }
  const Buffer<std::int64_t>& integers() const { return as<Buffer<std::int64_t>>(); }
  const Buffer<double>& doubles() const { return as<Buffer<double>>(); }
  const Strings& strings() const { return as<Strings>(); }
  const VectorRows& vectors() const { return as<VectorRows>(); }

  // Single cells. A hot loop takes the layout once instead.
  bool flag(std::size_t row) const { return (flags()[row / 64] >> (row % 64) & 1) != 0; }
  /// Of any layout of booleans or integers.
  Int128 whole(std::size_t row) const;
  /// Of floats or doubles.
  double real(std::size_t row) const;
  std::string_view text(std::size_t row) const {
    const Strings& own = strings();
    return (*own.texts)[own.codes.empty() ? row : own.codes[row]];
  }
  Value value(std::size_t row) const;
};

template <typename Use>
void VectorRows::forEachActive(std::size_t row, const Use& use) const {
  if (isSparse()) {
    for (std::size_t i = rowStarts[row]; i < rowStarts[row + 1]; ++i)
      use(static_cast<std::size_t>(indices[i]), values[i]);
  } else {
    for (std::size_t slot = 0; slot < width; ++slot) use(slot, slots[slot]->doubles()[row]);
  }
}

/// Drops a `validity` that has no null.
ColumnPtr share(ColumnData column);

// These zero the slots of null rows, and narrow the values to the layout of `type`, which they
// must fit.
ColumnPtr makeColumn(const DataType& type, Buffer<std::int64_t> values, Mask validity = {});
ColumnPtr makeColumn(const DataType& type, Buffer<Int128> values, Mask validity = {});
ColumnPtr makeColumn(const DataType& type, Buffer<double> values, Mask validity = {});
ColumnPtr booleanColumn(Mask trueRows, std::size_t rows, Mask validity = {});
ColumnPtr doubleColumn(Buffer<double> values, Mask validity = {});
ColumnPtr integerColumn(Buffer<std::int64_t> values);
/// The texts of null rows must be empty.
ColumnPtr textColumn(Texts texts, Mask validity = {}, const DataType& type = DataType::kString);
ColumnPtr vectorColumn(VectorRows vectors, std::size_t rows);
ColumnPtr denseVectorColumn(std::vector<ColumnPtr> slots);
/// Throws `Error` if `value` does not suit `type`.
ColumnPtr constantColumn(const Value& value, const DataType& type, std::size_t size);

/// The validity of a result that is null wherever one of `inputs` is.
Mask validityOf(std::span<const ColumnPtr> inputs);

/// The given rows, in that order.
ColumnPtr gather(const ColumnPtr& column, RowNumbers rows);
/// The only row of `one`, `size` times.
ColumnPtr repeat(const ColumnPtr& one, std::size_t size);
/// The rows of all `parts`, which have one type. There is at least one.
ColumnPtr concatenate(std::span<const ColumnPtr> parts);
/// `column`, with nulls also in the rows that `validity` lacks. An empty one lacks none.
ColumnPtr keepValid(const ColumnPtr& column, const Mask& validity);
/// Strings with a text for each row, and no dictionary.
ColumnPtr withoutDictionary(const ColumnPtr& strings);
/// The bytes of the values, whether or not rows share them.
std::size_t valueBytes(const ColumnData& column);

/// Spark's `show` writes binaries in hexadecimal and an inner null in capitals; a cast does not.
enum class TextStyle { kCast, kShow };
/// The text of each value, as Spark writes it.
ColumnPtr toTexts(const ColumnPtr& column, TextStyle style = TextStyle::kCast);

template <>
struct Codec<ColumnPtr> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const ColumnPtr& column);
  static void read(Reader& in, ColumnPtr& column);
  static std::size_t heapBytes(const ColumnPtr& column);
  static std::string name() { return "column"; }
};

}  // namespace iskra
