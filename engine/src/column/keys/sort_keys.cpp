#include "column/keys/sort_keys.hpp"

#include <boost/endian/conversion.hpp>
#include <unordered_set>

#include "column/text_reader.hpp"
#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/vectorized.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::detail {
namespace {

using enum DataType::Kind;

/// The first eight bytes of a text in memory that can be read up to `limit`, the first the highest.
std::uint64_t leadingWord(std::string_view text, const char* limit) {
  std::array<unsigned char, 8> bytes{};
  if (limit - text.data() >= std::ssize(bytes)) [[likely]] {
    std::memcpy(bytes.data(), text.data(), bytes.size());
  } else {
    std::ranges::copy(text, bytes.begin());
  }
  const std::size_t half = 4 * std::min(text.size(), bytes.size());
  return boost::endian::load_big_u64(bytes.data()) & ~(~std::uint64_t{0} >> half >> half);
}

char* writeWord(char* out, std::uint64_t word) {
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(out), word);
  return out + sizeof word;
}

/// Writes one column's part of the keys. No value's bytes start another's.
class KeyPart {
 public:
  KeyPart(const ColumnData& column, bool descending)
      : column_(column), domain_(domainOf(column.type)), flip_(descending ? ~std::uint64_t{0} : 0) {
    if (domain_ == Domain::kText) {
      // A large dictionary is not worth searching.
      const Texts& texts = *column.strings().texts;
      mayHaveZeros_ =
          texts.size() > 8 * column.size || texts.all().find('\0') != std::string_view::npos;
    } else if (column.is<Lists>()) {
      inner_.emplace_back(*column.as<Lists>().elements, descending);
    } else if (column.is<Structs>()) {
      for (const ColumnPtr& field : column.as<Structs>().fields)
        inner_.emplace_back(*field, descending);
    } else if (domain_ != Domain::kWideDecimal) {
      words_ = orderedWords(column);
    }
  }

  void append(std::size_t row, Texts& out) const {
    if (column_.isNull(row)) return mark(false, out);
    if (domain_ == Domain::kNested) return appendNested(row, out);
    const std::string_view text = domain_ == Domain::kText ? column_.text(row) : std::string_view();
    out.append(2 * Texts::kSlack + 2 * text.size(), [&](char* room) {
      *room++ = static_cast<char>(flip_ ^ 1);
      if (domain_ == Domain::kText) return writeText(text, room);
      if (domain_ != Domain::kWideDecimal) return writeWord(room, words_[row] ^ flip_);
      const Int128 value = column_.whole(row);
      room = writeWord(room, orderedWord(static_cast<std::int64_t>(value >> 64)) ^ flip_);
      return writeWord(room, static_cast<std::uint64_t>(value) ^ flip_);
    });
  }

 private:
  void mark(bool more, Texts& out) const {
    out.append(std::string(1, static_cast<char>(flip_ ^ (more ? 1 : 0))));
  }

  // A mark before each element and another at the end put a list before those that it starts.
  void appendNested(std::size_t row, Texts& out) const {
    mark(true, out);
    if (column_.type == kStruct) {
      for (const KeyPart& field : inner_) field.append(row, out);
      return;
    }
    if (column_.type == kVector) {
      for (const double value : column_.value(row).as<std::vector<double>>()) {
        mark(true, out);
        out.append(sizeof value,
                   [&](char* room) { return writeWord(room, orderedWord(value) ^ flip_); });
      }
    } else if (column_.type == kMap) {
      appendEntries(row, out);
    } else {
      const Buffer<std::uint32_t>& offsets = column_.as<Lists>().offsets;
      for (std::size_t i = offsets[row]; i < offsets[row + 1]; ++i) {
        mark(true, out);
        inner_[0].append(i, out);
      }
    }
    mark(false, out);
  }

  // In the order of their keys, since a map has none of its own.
  void appendEntries(std::size_t row, Texts& out) const {
    const Buffer<std::uint32_t>& offsets = column_.as<Lists>().offsets;
    Texts entries;
    for (std::size_t i = offsets[row]; i < offsets[row + 1]; ++i, entries.end())
      inner_[0].append(i, entries);
    Buffer<std::uint32_t> order = rowRange(0, entries.size());
    std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
      return flip_ != 0 ? entries[b] < entries[a] : entries[a] < entries[b];
    });
    for (const std::uint32_t entry : order) {
      mark(true, out);
      out.append(entries[entry]);
    }
  }

  // Two zeros end a text, so a zero inside one is followed by a one.
  char* writeText(std::string_view text, char* out) const {
    char* const start = out;
    for (std::size_t zero = 0; mayHaveZeros_ && (zero = text.find('\0')) != std::string_view::npos;
         text.remove_prefix(zero + 1)) {
      out = std::copy_n(text.begin(), zero + 1, out);
      *out++ = '\1';
    }
    out = std::fill_n(Texts::copy(text, column_.strings().texts->limit(), out), 2, '\0');
    if (flip_ != 0)
      std::transform(start, out, start, [](char byte) { return static_cast<char>(~byte); });
    return out;
  }

  const ColumnData& column_;
  Domain domain_;
  std::uint64_t flip_;
  Buffer<std::uint64_t> words_;
  bool mayHaveZeros_ = false;
  std::vector<KeyPart> inner_;
};

}  // namespace

bool wordsAreExact(const DataType& type) {
  const Domain domain = domainOf(type);
  return domain == Domain::kFlag || domain == Domain::kInteger || domain == Domain::kReal;
}

Buffer<std::uint64_t> orderedWords(const ColumnData& column) {
  Buffer<std::uint64_t> words;
  const auto from = [&](const auto& values) {
    words.resize(column.size);
    simd::fill(words.data(), column.size,
               [all = values.data()](std::size_t row) { return orderedWord(all[row]); });
  };
  switch (domainOf(column.type)) {
    case Domain::kFlag:
    case Domain::kInteger: from(Widened<std::int64_t>(column)); break;
    case Domain::kReal: from(Widened<double>(column)); break;
    case Domain::kWideDecimal:
      words.generate(column.size, [values = Widened<Int128>(column)](std::size_t row) {
        return orderedWord(
            static_cast<std::int64_t>(std::clamp<Int128>(values[row], INT64_MIN, INT64_MAX)));
      });
      break;
    case Domain::kText:
      words.generate(column.size, [texts = TextReader(column)](std::size_t row) {
        return leadingWord(texts[row], texts.limit());
      });
      break;
    case Domain::kNested: words.assign(column.size, 0);
  }
  return words;
}

void checkMapKeys(const ColumnPtr& keys) {
  if (keys->hasNulls()) fail("a map has a null key; drop that entry");
  const Texts encoded = sortKeys(std::array{keys});
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = 0; i < keys->size; ++i) {
    if (!seen.insert(encoded[i]).second)
      fail("a map has the key {} twice; give each once", inQuotes(keys->value(i).toString()));
  }
}

Texts sortKeys(std::span<const ColumnPtr> columns, const std::vector<bool>& descending) {
  std::vector<KeyPart> parts;
  for (const ColumnPtr& column : columns)
    parts.emplace_back(*column, !descending.empty() && descending[parts.size()]);
  const std::size_t rows = columns.front()->size;
  Texts keys;
  keys.reserve(rows, rows * 16 * columns.size());
  for (std::size_t row = 0; row < rows; ++row, keys.end()) {
    for (const KeyPart& part : parts) part.append(row, keys);
  }
  return keys;
}

}  // namespace iskra::detail
