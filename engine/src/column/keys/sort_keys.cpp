#include "frame/sort_keys.hpp"

#include <boost/endian/conversion.hpp>

#include "frame/text_reader.hpp"
#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/vectorized.hpp"
#include "iskra/frame/masks.hpp"

namespace iskra::detail {
namespace {

using enum DataType;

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

/// Writes one column's part of the keys.
class KeyPart {
 public:
  KeyPart(const ColumnData& column, bool descending)
      : column_(column),
        flip_(descending ? ~std::uint64_t{0} : 0),
        words_(column.type == kString ? Buffer<std::uint64_t>() : orderedWords(column)),
        // A large dictionary is not worth searching.
        mayHaveZeros_(column.type == kString &&
                      (column.texts->size() > 8 * column.size ||
                       column.texts->all().find('\0') != std::string_view::npos)) {}

  std::size_t room(std::size_t row) const {
    return Texts::kSlack + (column_.type == kString ? 2 * column_.text(row).size() : 0) +
           8 * (column_.width + 2);
  }

  char* write(std::size_t row, char* out) const {
    *out++ = static_cast<char>(flip_ ^ (column_.isNull(row) ? 0 : 1));
    if (column_.isNull(row)) return out;
    if (column_.type == kString) return writeText(column_.text(row), out);
    if (column_.type != kVector) return writeWord(out, words_[row] ^ flip_);
    for (const double value : column_.value(row).as<std::vector<double>>())
      out = writeWord(out, orderedWord(value) ^ flip_);
    return out;
  }

 private:
  // Two zeros end a text, so a zero inside one is followed by a one.
  char* writeText(std::string_view text, char* out) const {
    char* const start = out;
    for (std::size_t zero = 0; mayHaveZeros_ && (zero = text.find('\0')) != std::string_view::npos;
         text.remove_prefix(zero + 1)) {
      out = std::copy_n(text.begin(), zero + 1, out);
      *out++ = '\1';
    }
    out = std::fill_n(Texts::copy(text, column_.texts->limit(), out), 2, '\0');
    if (flip_ != 0)
      std::transform(start, out, start, [](char byte) { return static_cast<char>(~byte); });
    return out;
  }

  const ColumnData& column_;
  std::uint64_t flip_;
  Buffer<std::uint64_t> words_;
  bool mayHaveZeros_;
};

}  // namespace

Buffer<std::uint64_t> orderedWords(const ColumnData& column) {
  if (!column.flags.empty()) return orderedWords(withWords(column));
  if (column.type == kVector) return {column.size, 0};
  Buffer<std::uint64_t> words(column.size);
  const auto from = [&](const auto* values) {
    simd::fill(words.data(), column.size,
               [values](std::size_t row) { return orderedWord(values[row]); });
  };
  if (column.type == kString) {
    words.clear();
    words.generate(column.size, [texts = TextReader(column)](std::size_t row) {
      return leadingWord(texts[row], texts.limit());
    });
  } else {
    column.type == kDouble ? from(column.doubles.data()) : from(column.integers.data());
  }
  return words;
}

Texts sortKeys(std::span<const ColumnPtr> columns, const std::vector<bool>& descending) {
  std::vector<KeyPart> parts;
  for (const ColumnPtr& column : columns)
    parts.emplace_back(*column, !descending.empty() && descending[parts.size()]);
  const std::size_t rows = columns.front()->size;
  Texts keys;
  keys.reserve(rows, rows * 16 * columns.size());
  for (std::size_t row = 0; row < rows; ++row, keys.end()) {
    for (const KeyPart& part : parts)
      keys.append(part.room(row), [&](char* out) { return part.write(row, out); });
  }
  return keys;
}

}  // namespace iskra::detail
