#pragma once

#include "iskra/column/column_data.hpp"

/// Values as words and bytes that compare as they do.
namespace iskra::detail {

/// Words that ascend with the values. Null is not special.
Buffer<std::uint64_t> orderedWords(const ColumnData& column);
/// Whether only equal values of `type` have equal words.
bool wordsAreExact(const DataType& type);

/// Throws `Error` if one map's keys repeat, or one is null.
void checkMapKeys(const ColumnPtr& keys);

/// A row's bytes compare as its values do, column by column; equal values give equal bytes. Nulls
/// are least, and a column is reversed where `descending` has a true.
Texts sortKeys(std::span<const ColumnPtr> columns, const std::vector<bool>& descending = {});

/// One of those. It points into memory of the step before, but a copy has its own, so that a sort
/// allocates only for the few keys that it samples.
class SortKey : public std::string_view {
 public:
  static constexpr bool kSortsAsText = true;

  SortKey() = default;
  explicit SortKey(std::string_view borrowed) : std::string_view(borrowed) {}
  SortKey(const SortKey& other)
      : std::string_view(other), own_(std::make_unique<const std::string>(other)) {
    static_cast<std::string_view&>(*this) = *own_;
  }
  SortKey(SortKey&&) = default;
  SortKey& operator=(const SortKey& other) { return *this = SortKey(other); }
  SortKey& operator=(SortKey&&) = default;
  ~SortKey() = default;

  bool isBorrowed() const { return own_ == nullptr; }

 private:
  std::unique_ptr<const std::string> own_;
};

}  // namespace iskra::detail

template <>
struct iskra::Codec<iskra::detail::SortKey> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const detail::SortKey& key) {
    out.writeLength(key.size());
    out.write(key.data(), key.size());
  }
  static detail::SortKey borrow(Reader& in) {
    return detail::SortKey(asText(in.take(in.readLength())));
  }
  static void read(Reader& in, detail::SortKey& key) {
    const detail::SortKey borrowed = borrow(in);
    key = borrowed;
  }
  static std::size_t heapBytes(const detail::SortKey& key) {
    return key.isBorrowed() ? 0 : key.size();
  }
  static std::string name() { return "key"; }
};
