#pragma once

#include "iskra/column/column_data.hpp"

namespace iskra::detail {

/// What kernels compute a type's values as. Narrower layouts are widened for them, so that each
/// kernel is compiled for a few types only.
enum class Domain { kFlag, kInteger, kReal, kWideDecimal, kText, kNested };
/// `kInteger` takes in dates, times, intervals and decimals of up to 18 digits.
Domain domainOf(const DataType& type);

/// A column's values as `std::int64_t`, `Int128` or `double`. They are copied only if its layout is
/// narrower, and the column must outlive this.
template <typename T>
class Widened {
 public:
  explicit Widened(const ColumnData& column);

  const T* data() const { return values_ != nullptr ? values_ : copy_.data(); }
  std::span<const T> span() const { return {data(), size_}; }
  T operator[](std::size_t row) const { return data()[row]; }

 private:
  const T* values_ = nullptr;
  std::size_t size_;
  Buffer<T> copy_;
};

/// The least and the greatest value of a type in `Domain::kInteger`.
std::pair<std::int64_t, std::int64_t> limitsOf(const DataType& type);
/// The first of `values` that `type` cannot hold, among the rows of `validity`.
std::optional<std::size_t> firstOutOfRange(const DataType& type,
                                           std::span<const std::int64_t> values,
                                           const Mask& validity);

}  // namespace iskra::detail
