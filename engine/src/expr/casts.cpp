#include <cmath>

#include "base/text/scalars.hpp"
#include "frame/kernels.hpp"

namespace iskra {
namespace {

using enum DataType;

/// Appends row `row` of a column to a builder, or returns false.
using Converter = bool (*)(const ColumnData&, std::size_t row, ColumnBuilder&);

template <typename T>
bool addIfSet(ColumnBuilder& out, const std::optional<T>& value) {
  if (value) detail::addCell(out, *value);
  return value.has_value();
}

std::optional<std::int64_t> truncated(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? std::optional(static_cast<std::int64_t>(value))
                                            : std::nullopt;
}

std::optional<bool> booleanFrom(std::string_view text) {
  for (const std::string_view yes : {"true", "t", "yes", "y", "1"}) {
    if (sameName(text, yes)) return true;
  }
  for (const std::string_view no : {"false", "f", "no", "n", "0"}) {
    if (sameName(text, no)) return false;
  }
  return std::nullopt;
}

template <DataType To>
bool fromText(const ColumnData& in, std::size_t row, ColumnBuilder& out) {
  if constexpr (To == kInteger || To == kDouble) {
    if (addIfSet(out, io::parseBare<std::conditional_t<To == kDouble, double, std::int64_t>>(
                          in.text(row))))
      return true;
  }
  const std::string_view text = io::trimSpaces(in.text(row));
  if constexpr (To == kBoolean) {
    return addIfSet(out, booleanFrom(text));
  } else if constexpr (To == kInteger || To == kDouble) {
    const auto number = io::parseNumber(text);
    return number && (To == kDouble ? addIfSet(out, std::optional(number->value))
                                    : addIfSet(out, number->integer));
  } else {
    const auto moment = io::parseClearMoment(text);
    if (moment) out.addInteger(To == kDate ? moment->days : moment->micros);
    return moment.has_value();
  }
}

/// For conversions that can fail.
Converter rowConverter(DataType from, DataType to) {
  if (from == kString && to != kVector) {
    return to == kBoolean   ? fromText<kBoolean>
           : to == kInteger ? fromText<kInteger>
           : to == kDouble  ? fromText<kDouble>
           : to == kDate    ? fromText<kDate>
                            : fromText<kTimestamp>;
  }
  if (from == kDouble && to == kInteger) {
    return [](const ColumnData& in, std::size_t row, ColumnBuilder& out) {
      return addIfSet(out, truncated(in.doubles[row]));
    };
  }
  if (isNumeric(from) && to == kTimestamp) {
    return [](const ColumnData& in, std::size_t row, ColumnBuilder& out) {
      constexpr double kLastSecond = 253'402'300'799;  // Of the year 9999.
      const double seconds =
          in.type == kDouble ? in.doubles[row] : static_cast<double>(in.integers[row]);
      if (!(std::abs(seconds) <= kLastSecond)) return false;
      // The whole seconds apart, since all the microseconds may have more digits than a double.
      const double whole = std::trunc(seconds);
      out.addInteger(static_cast<std::int64_t>(whole) * 1'000'000 +
                     std::llround((seconds - whole) * 1e6));
      return true;
    };
  }
  return nullptr;
}

template <typename From, typename Convert>
Kernel loopKernel(DataType to, Convert convert) {
  return [=](std::span<const ColumnPtr> in, const RecordBatch&) {
    const ColumnData words = in[0]->flags.empty() ? ColumnData() : detail::withWords(*in[0]);
    const From* const values = detail::valuesOf<From>(in[0]->flags.empty() ? *in[0] : words).data();
    return detail::mapAllRows(to, in, [=](std::size_t row) { return convert(values[row]); });
  };
}

/// For conversions that cannot fail.
Kernel directKernel(DataType from, DataType to) {
  using std::int64_t;
  if (from == kNull)
    return [to](std::span<const ColumnPtr> in, const RecordBatch&) {
      return constantColumn(null, to, in[0]->size);
    };
  if (to == kString)
    return [](std::span<const ColumnPtr> in, const RecordBatch&) { return in[0]->toTexts(); };
  const bool whole = from == kInteger || from == kBoolean;
  if (whole && to == kDouble)
    return loopKernel<int64_t>(to, [](int64_t x) { return simd::toDouble(x); });
  if (whole && (to == kInteger || to == kBoolean))
    return loopKernel<int64_t>(to, [](int64_t x) { return int64_t{x != 0}; });
  if (from == kDouble && to == kBoolean)
    return loopKernel<double>(to, [](double x) { return int64_t{x != 0}; });
  if (from == kDate && to == kTimestamp)
    return loopKernel<int64_t>(to, [](int64_t days) { return days * Timestamp::kPerDay; });
  if (from != kTimestamp) return nullptr;
  if (to == kDate)
    return loopKernel<int64_t>(to, [](int64_t micros) { return Timestamp{micros}.date().days; });
  if (to == kDouble)
    return loopKernel<int64_t>(to,
                               [](int64_t micros) { return static_cast<double>(micros) / 1e6; });
  if (to != kInteger) return nullptr;
  return loopKernel<int64_t>(
      to, [](int64_t micros) { return micros / 1'000'000 - (micros % 1'000'000 < 0 ? 1 : 0); });
}

Column casting(const Column& column, DataType type, bool orNull) {
  return {column.name(), [=](Scope& scope) {
            return detail::castTo(column.bind(scope), type, orNull, column.name());
          }};
}

}  // namespace

Bound detail::castTo(Bound bound, DataType type, bool orNull, const std::string& name) {
  if (bound.type == type) return bound;
  if (Kernel kernel = directKernel(bound.type, type)) {
    const Attributes attributes = isNumeric(type) ? bound.attributes : nullptr;
    const bool isConstant = !bound.constant.isNull();
    Bound result = applyKernel(type, {std::move(bound)}, std::move(kernel));
    if (isConstant) result.constant = result.evaluate({.rows = 1})->value(0);
    result.attributes = attributes;
    return result;
  }
  const Converter convert = rowConverter(bound.type, type);
  if (convert == nullptr)
    fail("{} is of type {}, which cannot be cast to {}", inQuotes(name), typeName(bound.type),
         typeName(type));
  const auto kernel = [=](std::span<const ColumnPtr> in, const RecordBatch& batch) {
    if (in[0]->type == kDouble && type == kInteger) {
      const double* const values = in[0]->doubles.data();
      if (!simd::any(batch.rows,
                     [values](std::size_t row) { return !(std::abs(values[row]) < 0x1p51); }))
        return detail::mapAllRows(type, in, [values](std::size_t row) {
          return simd::smallToInteger(std::trunc(values[row]));
        });
    }
    ColumnBuilder out(type);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (!in[0]->isNull(row) && convert(*in[0], row, out)) continue;
      if (!in[0]->isNull(row) && !orNull) {
        fail("{}{} in column {} cannot be cast to {}; correct it, or use tryCast to get null",
             batch.locate(row), inQuotes(in[0]->value(row).toString()), inQuotes(name),
             typeName(type));
      }
      out.addNull();
    }
    return out.finish();
  };
  return applyKernel(type, {std::move(bound)}, kernel, !orNull);
}

Column Column::cast(DataType type) const { return casting(*this, type, false); }
Column Column::tryCast(DataType type) const { return casting(*this, type, true); }

}  // namespace iskra
