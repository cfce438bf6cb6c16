#include "iskra/detail/column/widened.hpp"

#include <limits>

#include "column/decimals.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::detail {
using enum DataType::Kind;

Domain domainOf(const DataType& type) {
  switch (type.kind()) {
    case kNull:
    case kBoolean: return Domain::kFlag;
    case kInt8:
    case kInt16:
    case kInt32:
    case kInteger:
    case kDate:
    case kTimestamp:
    case kTimestampNtz:
    case kYearMonthInterval:
    case kDayTimeInterval: return Domain::kInteger;
    case kDecimal:
      return type.precision() <= kNarrowDigits ? Domain::kInteger : Domain::kWideDecimal;
    case kFloat:
    case kDouble: return Domain::kReal;
    case kString:
    case kBinary: return Domain::kText;
    case kVector:
    case kArray:
    case kMap:
    case kStruct: return Domain::kNested;
  }
  ISKRA_UNREACHABLE();
}

template <typename T>
Widened<T>::Widened(const ColumnData& column) : size_(column.size) {
  if (column.is<Buffer<T>>()) {
    values_ = column.as<Buffer<T>>().data();
    return;
  }
  const auto widenFrom = [&]<typename Narrow>(Narrow) {
    if (!column.is<Buffer<Narrow>>()) return false;
    copy_.resize(size_);
    simd::fill(copy_.data(), size_, [all = column.as<Buffer<Narrow>>().data()](std::size_t row) {
      return static_cast<T>(all[row]);
    });
    return true;
  };
  if constexpr (std::is_same_v<T, double>) {
    ISKRA_ASSERT(widenFrom(float()));
  } else if constexpr (std::is_same_v<T, Int128>) {
    const Widened<std::int64_t> narrow(column);
    copy_.generate(size_, [all = narrow.data()](std::size_t row) { return Int128{all[row]}; });
  } else if (!widenFrom(std::int32_t()) && !widenFrom(std::int16_t()) &&
             !widenFrom(std::int8_t())) {
    copy_ = unpackBits(column.flags(), size_);
  }
}

template class Widened<std::int64_t>;
template class Widened<Int128>;
template class Widened<double>;

std::pair<std::int64_t, std::int64_t> limitsOf(const DataType& type) {
  if (type == kDecimal && type.precision() <= kNarrowDigits) {
    const auto greatest = static_cast<std::int64_t>(powerOfTen(type.precision())) - 1;
    return {-greatest, greatest};
  }
  const std::int64_t greatest = type == kInt8    ? INT8_MAX
                                : type == kInt16 ? INT16_MAX
                                : type == kInt32 || type == kDate || type == kYearMonthInterval
                                    ? INT32_MAX
                                    : INT64_MAX;
  return {-greatest - 1, greatest};
}

std::optional<std::size_t> firstOutOfRange(const DataType& type,
                                           std::span<const std::int64_t> values,
                                           const Mask& validity) {
  const auto [least, greatest] = limitsOf(type);
  if (greatest == INT64_MAX || values.empty()) return std::nullopt;
  if (const auto [low, high] = simd::minAndMax(values); low >= least && high <= greatest)
    return std::nullopt;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if ((values[row] < least || values[row] > greatest) &&
        (validity.empty() || hasRow(validity, row)))
      return row;
  }
  return std::nullopt;
}

}  // namespace iskra::detail
