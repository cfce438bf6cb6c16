#pragma once

#include "iskra/base/codec.hpp"
#include "iskra/frame/value.hpp"

namespace iskra {

/// Strings, end to end.
class Texts {
 public:
  std::size_t size() const { return ends_.size(); }
  std::size_t bytes() const { return chars_.size(); }

  std::string_view operator[](std::size_t i) const {
    const std::size_t start = i > 0 ? ends_[i - 1] : 0;
    return {chars_.data() + start, ends_[i] - start};
  }

  void reserve(std::size_t count, std::size_t bytes) {
    ends_.reserve(count);
    chars_.reserve(bytes);
  }

  void shrink() { chars_.shrink(); }

  /// All of them, end to end, and where each ends in that.
  std::string_view all() const { return {chars_.data(), chars_.size()}; }
  std::span<const std::size_t> ends() const { return ends_; }
  std::span<char> editable() { return chars_; }

  void add(std::string_view text) {
    append(text);
    end();
  }

  /// A text can also be written piece by piece, and then ended.
  void append(std::string_view piece) { chars_.append(piece); }
  void end() { ends_.emplace(chars_.size()); }

  /// `write` is given room for `most` characters, and returns the end of those that it wrote.
  template <typename Write>
  void append(std::size_t most, const Write& write) {
    chars_.reserve(chars_.size() + most);
    chars_.resize(static_cast<std::size_t>(write(chars_.end()) - chars_.begin()));
  }

  /// Copies a piece of memory that can be read up to `limit`, and returns the end of the copy. To
  /// be fast for short pieces, it may write `kSlack` characters.
  static constexpr std::size_t kSlack = 32;
  static char* copy(std::string_view piece, const char* limit, char* out) {
    if (piece.size() > kSlack || limit - piece.data() < std::ptrdiff_t{kSlack})
      return std::ranges::copy(piece, out).out;
    return static_cast<char*>(std::memcpy(out, piece.data(), kSlack)) + piece.size();
  }
  void append(std::string_view piece, const char* limit) {
    append(std::max(kSlack, piece.size()), [&](char* room) { return copy(piece, limit, room); });
  }
  void add(std::string_view text, const char* limit) {
    append(text, limit);
    end();
  }
  const char* limit() const { return chars_.end(); }

  static auto fields(auto& self) { return std::tie(self.ends_, self.chars_); }

 private:
  Buffer<std::size_t> ends_;
  Buffer<char> chars_;
};

struct ColumnData;
using ColumnPtr = std::shared_ptr<const ColumnData>;
using RowNumbers = std::span<const std::uint32_t>;

/// The values of one column in one batch. A null's slot holds zero or an empty text.
struct ColumnData {
  DataType type = DataType::kNull;
  std::size_t size = 0;
  /// A bit a row, set for a null. Empty if there are none.
  Buffer<std::uint64_t> nulls{};

  /// For booleans: a bit a row, set for true. They may be given as `integers`, which `share` packs.
  Buffer<std::uint64_t> flags{};
  /// For integers, dates and timestamps.
  Buffer<std::int64_t> integers{};
  /// For doubles, and the values of sparse vectors.
  Buffer<double> doubles{};

  /// For strings: one a row, or a dictionary if there are `codes`.
  std::shared_ptr<const Texts> texts{};
  Buffer<std::uint32_t> codes{};

  /// For vectors. Dense ones are a column of doubles for each slot; sparse ones are compressed
  /// rows.
  std::size_t width = 0;
  std::vector<ColumnPtr> slots{};
  Buffer<std::size_t> rowStarts{};
  Buffer<int> indices{};

  bool hasNulls() const { return !nulls.empty(); }
  bool isNull(std::size_t row) const {
    return hasNulls() && (nulls[row / 64] >> (row % 64) & 1) != 0;
  }
  /// `size` must be final.
  void setNull(std::size_t row) {
    if (!hasNulls()) nulls.assign((size + 63) / 64, 0);
    nulls[row / 64] |= std::uint64_t{1} << (row % 64);
  }

  bool flag(std::size_t row) const { return (flags[row / 64] >> (row % 64) & 1) != 0; }
  /// Also of a boolean.
  std::int64_t integer(std::size_t row) const {
    return flags.empty() ? integers[row] : std::int64_t{flag(row)};
  }
  std::string_view text(std::size_t row) const {
    return (*texts)[codes.empty() ? row : codes[row]];
  }
  bool isSparse() const { return !rowStarts.empty(); }

  /// Calls `use(slot, value)` for what a vector stores.
  template <typename Use>
  void forEachActive(std::size_t row, const Use& use) const {
    if (isSparse()) {
      for (std::size_t i = rowStarts[row]; i < rowStarts[row + 1]; ++i)
        use(static_cast<std::size_t>(indices[i]), doubles[i]);
    } else {
      for (std::size_t slot = 0; slot < width; ++slot) use(slot, slots[slot]->doubles[row]);
    }
  }

  Value value(std::size_t row) const;
  /// The text of each value, as Spark writes it.
  ColumnPtr toTexts() const;
};

ColumnPtr share(ColumnData column);

ColumnPtr doubleColumn(Buffer<double> values);
ColumnPtr integerColumn(Buffer<std::int64_t> values, DataType type = DataType::kInteger);
ColumnPtr denseVectorColumn(std::vector<ColumnPtr> slots);
ColumnPtr constantColumn(const Value& value, DataType type, std::size_t size);

ColumnPtr textColumn(Texts texts, Buffer<std::uint64_t> nulls = {});

/// The given rows, in that order.
ColumnPtr gather(const ColumnPtr& column, RowNumbers rows);

/// A column of `type` that is null wherever one of `inputs` is, and has no values yet.
ColumnData withNullsOf(DataType type, std::span<const ColumnPtr> inputs);
/// Zeroes the slots of null rows, which a loop has filled like any other.
ColumnPtr finishColumn(ColumnData column);

/// Makes a column a value at a time. Each `add` must suit its type.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(DataType type) : column_{.type = type} {}

  std::size_t size() const { return column_.size; }

  void addInteger(std::int64_t value) {
    column_.integers.emplace(value);
    ++column_.size;
  }
  void addDouble(double value) {
    column_.doubles.emplace(value);
    ++column_.size;
  }
  void addText(std::string_view value) {
    texts_.add(value);
    ++column_.size;
  }
  /// Vectors are added a slot at a time, in order, and then ended.
  void addSlot(std::size_t slot, double value) {
    column_.indices.emplace(static_cast<int>(slot));
    column_.doubles.emplace(value);
  }
  /// Throws `Error` if `width` differs from that of earlier vectors.
  void endVector(std::size_t width);

  void addNull();
  void add(const Value& value);
  void addFrom(const ColumnData& source, std::size_t row);
  void addFrom(const ColumnData& source, RowNumbers rows);

  /// Leaves the builder empty.
  ColumnPtr finish();

 private:
  ColumnData column_;
  Texts texts_;
  Buffer<std::size_t> nullRows_;
};

/// Where in a file a batch's rows were, for messages.
struct Origin {
  std::string file;
  std::int64_t firstLine = 0;
  /// Each row's distance from the first line; empty if they are on consecutive lines.
  Buffer<std::uint32_t> lineOffsets{};

  static auto fields(auto& self) { return std::tie(self.file, self.firstLine, self.lineOffsets); }
};

/// Some rows of a DataFrame. A column that nothing needs is a null pointer. Unlike a `Batch`, where
/// one ends depends on the data alone.
struct RecordBatch {
  std::size_t rows = 0;
  std::vector<ColumnPtr> columns{};
  std::shared_ptr<const Origin> origin{};

  const ColumnData& operator[](std::size_t column) const { return *columns[column]; }

  RecordBatch gather(RowNumbers selected) const;
  RecordBatch slice(std::size_t first, std::size_t count) const;

  /// "FILE, line N: " if that is known, and otherwise nothing.
  std::string locate(std::size_t row) const;

  static auto fields(auto& self) { return std::tie(self.rows, self.columns, self.origin); }
};

/// The rows of a batch that an operation makes, unless they are very wide.
inline constexpr std::size_t kFrameBatchRows = 4096;

template <>
struct Codec<ColumnData> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const ColumnData& column);
  static void read(Reader& in, ColumnData& column);
  static std::size_t heapBytes(const ColumnData& column);
  static std::string name() { return "column"; }
};

template <typename T>
  requires std::is_same_v<T, ColumnData> || std::is_same_v<T, Texts> || std::is_same_v<T, Origin>
struct Codec<std::shared_ptr<const T>> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const std::shared_ptr<const T>& pointer) {
    out.writeByte(pointer != nullptr);
    if (pointer) encode(out, *pointer);
  }
  static void read(Reader& in, std::shared_ptr<const T>& pointer) {
    pointer = in.readByte() != 0 ? std::make_shared<const T>(decode<T>(in)) : nullptr;
  }
  static std::size_t heapBytes(const std::shared_ptr<const T>& pointer) {
    return pointer ? sizeof(T) + iskra::heapBytes(*pointer) : 0;
  }
  static std::string name() { return Codec<T>::name(); }
};

}  // namespace iskra
