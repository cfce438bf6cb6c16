#include "expr/functions/patchwork.hpp"

#include "column/text_reader.hpp"
#include "iskra/column/column_builder.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::expr {
using namespace detail;

void Patchwork::cover(Mask rows, ColumnPtr piece) {
  if (!anyRow(rows)) return;
  open_ = open_ - rows;
  pieces_.emplace_back(std::move(rows), std::move(piece));
}

ColumnPtr Patchwork::finish() const {
  if (pieces_.empty()) return constantColumn(null, type_, rows_);
  if (pieces_.size() == 1 && !anyRow(open_)) return pieces_[0].second;
  Mask validity = noRows(rows_);
  bool hasWideValues = false;
  for (const auto& [rows, piece] : pieces_) {
    validity = validity | (piece->hasNulls() ? rows & piece->validity : rows);
    hasWideValues = hasWideValues || piece->is<Buffer<Int128>>();
  }
  const Domain domain = domainOf(type_);
  if (domain == Domain::kNested || hasWideValues) return finishByCells();
  if (domain == Domain::kText) return finishTexts(std::move(validity));
  if (domain == Domain::kReal) return finishNumbers<double>(std::move(validity));
  if (domain != Domain::kFlag) return finishNumbers<std::int64_t>(std::move(validity));
  Mask flags = noRows(rows_);
  for (const auto& [rows, piece] : pieces_) flags = flags | (rows & piece->flags());
  return share({type_, rows_, Flags{std::move(flags)}, std::move(validity)});
}

template <typename T>
ColumnPtr Patchwork::finishNumbers(Mask validity) const {
  Buffer<T> values(rows_);
  const Widened<T> first(*pieces_[0].second);
  const T* earlier = first.data();
  for (const auto& [rows, piece] : std::span(pieces_).subspan(pieces_.size() > 1 ? 1 : 0))
    chooseRows(rows, Widened<T>(*piece).data(), std::exchange(earlier, values.data()), values);
  return makeColumn(type_, std::move(values), std::move(validity));
}

ColumnPtr Patchwork::finishTexts(Mask validity) const {
  std::size_t distinct = 0;
  for (const auto& [rows, piece] : pieces_) distinct += piece->strings().texts->size();
  Texts texts;
  // Small dictionaries are joined. Otherwise each row's text is copied from where it is.
  if (distinct <= rows_ / 2) {
    texts.add({});
    Buffer<std::uint32_t> codes(rows_, 0);
    for (const auto& [rows, piece] : pieces_) {
      forEachRow(rows, [first = static_cast<std::uint32_t>(texts.size()), out = codes.data(),
                        in = piece->strings().codes.data()](std::size_t row) {
        out[row] = first + in[row];
      });
      texts.addAll(*piece->strings().texts);
    }
    return share({type_, rows_,
                  Strings{std::make_shared<const Texts>(std::move(texts)), std::move(codes)},
                  std::move(validity)});
  }
  Buffer<std::pair<std::string_view, const char*>> sources(rows_);
  std::size_t bytes = Texts::kSlack;
  for (const auto& [rows, piece] : pieces_) {
    forEachRow(rows, [&, from = TextReader(*piece)](std::size_t row) {
      bytes += (sources[row] = {from[row], from.limit()}).first.size();
    });
  }
  texts.reserve(rows_, bytes);
  for (const auto& [text, limit] : sources) texts.add(text, limit);
  return textColumn(std::move(texts), std::move(validity), type_);
}

ColumnPtr Patchwork::finishByCells() const {
  Buffer<const ColumnData*> sources(rows_, nullptr);
  for (const auto& [rows, piece] : pieces_)
    forEachRow(rows, [&, source = piece.get()](std::size_t row) { sources[row] = source; });
  ColumnBuilder result(type_);
  for (const ColumnData* source : sources)
    source != nullptr ? result.addFrom(*source, result.size()) : result.addNull();
  return result.finish();
}

}  // namespace iskra::expr
