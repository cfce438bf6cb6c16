#include "expr/casts.hpp"

#include <cmath>

#include "base/text/scalars.hpp"
#include "column/common_type.hpp"
#include "column/decimals.hpp"
#include "column/text_reader.hpp"
#include "expr/functions/kernels.hpp"

// Every conversion gives null where it fails. A strict cast then looks for new nulls.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;
using std::int64_t;

struct Conversion {
  /// `lost` gets the rows of a nested type inside which something failed.
  std::function<ColumnPtr(const ColumnPtr&, Mask& lost)> convert;
  bool isFallible = false;
};

template <typename Convert>
Conversion plain(bool isFallible, Convert convert) {
  return {[convert](const ColumnPtr& in, Mask&) { return convert(in); }, isFallible};
}

/// The column of `convert(row)`, which is an optional number.
template <typename Convert>
ColumnPtr convertRows(const ColumnData& in, const DataType& to, Convert convert) {
  Buffer<typename std::invoke_result_t<Convert, std::size_t>::value_type> values(in.size);
  Mask validity = in.validity;
  forEachPresent(in.validity, in.size, [&](std::size_t row) {
    const auto value = convert(row);
    value ? void(values[row] = *value) : setNull(validity, in.size, row);
  });
  return makeColumn(to, std::move(values), std::move(validity));
}

std::optional<int64_t> within(int64_t value, std::pair<int64_t, int64_t> limits) {
  if (value < limits.first || value > limits.second) return std::nullopt;
  return value;
}

/// Spaces of any kind, and control characters.
std::string_view trimmed(std::string_view text) {
  const auto isBlank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
  return !text.empty() && io::mayHaveSpaces(text) ? io::trimSpaces(text) : text;
}

std::optional<int64_t> booleanFrom(std::string_view text) {
  for (const std::string_view yes : {"true", "t", "yes", "y", "1"}) {
    if (sameName(text, yes)) return 1;
  }
  for (const std::string_view no : {"false", "f", "no", "n", "0"}) {
    if (sameName(text, no)) return 0;
  }
  return std::nullopt;
}

std::optional<Conversion> fromText(const DataType& to) {
  const auto each = [to](auto parse) {
    return plain(true, [=](const ColumnPtr& in) {
      return convertRows(
          *in, to, [parse, texts = TextReader(*in)](std::size_t row) { return parse(texts[row]); });
    });
  };
  using Text = std::string_view;
  if (to == kBinary)
    return plain(false, [](const ColumnPtr& in) {
      return share({kBinary, in->size, in->layout, in->validity});
    });
  if (to == kBoolean) return each([](Text text) { return booleanFrom(trimmed(text)); });
  if (to == kDecimal) return each([to](Text text) { return parseDecimal(trimmed(text), to); });
  if (isIntegral(to)) {
    return each([limits = limitsOf(to)](Text text) -> std::optional<int64_t> {
      if (const auto bare = io::parseBare<int64_t>(text)) return within(*bare, limits);
      const auto number = io::parseNumber(trimmed(text));
      if (!number || !number->integer) return std::nullopt;
      return within(*number->integer, limits);
    });
  }
  if (isFloating(to)) {
    return each([](Text text) -> std::optional<double> {
      if (const auto bare = io::parseBare<double>(text)) return *bare;
      const auto number = io::parseNumber(trimmed(text));
      if (!number) return std::nullopt;
      return number->value;
    });
  }
  if (!isDatetime(to)) return std::nullopt;
  return each([kind = to.kind()](Text text) -> std::optional<int64_t> {
    const auto moment = io::parseClearMoment(trimmed(text));
    if (!moment) return std::nullopt;
    if (kind == kDate) return moment->days;
    return moment->micros + (kind == kTimestampNtz ? moment->offset * int64_t{1'000'000} : 0);
  });
}

/// `convert` of each value, null or not.
template <typename From, typename Convert>
Conversion mapping(const DataType& to, Convert convert) {
  return plain(false, [=](const ColumnPtr& in) {
    const Widened<From> values(*in);
    return mapAllRows(to, in->size, in->validity,
                      [=, all = values.data()](std::size_t row) { return convert(all[row]); });
  });
}

/// From an integer, boolean or decimal to an integer or decimal.
Conversion rescaling(const DataType& from, const DataType& to) {
  const bool toDecimal = to == kDecimal;
  const int digits = from == kBoolean ? 1 : asDecimal(from).precision() - from.scale();
  const bool fits =
      toDecimal ? digits + (from.scale() > to.scale() ? 1 : 0) <= to.precision() - to.scale()
                : from == kBoolean || findCommonType(from, to) == std::optional(to);
  return plain(!fits, [=](const ColumnPtr& in) {
    const int shift = to.scale() - from.scale();
    if (!in->is<Buffer<Int128>>() && shift >= 0 && shift <= kNarrowDigits) {
      const Widened<int64_t> values(*in);
      const auto factor = static_cast<int64_t>(powerOfTen(shift));
      const auto [least, greatest] = simd::minAndMax(values.span());
      const auto [low, high] = limitsOf(to);
      if (least >= low / factor && greatest <= high / factor)
        return mapAllRows(
            to, in->size, in->validity,
            [factor, all = values.data()](std::size_t row) { return all[row] * factor; });
    }
    return convertRows(*in, to, [&](std::size_t row) -> std::optional<Int128> {
      if (toDecimal) return rescale({in->whole(row), from.scale()}, to);
      const Int128 whole = in->whole(row) / powerOfTen(from.scale());
      const auto [low, high] = limitsOf(to);
      return whole >= low && whole <= high ? std::optional(whole) : std::nullopt;
    });
  });
}

ColumnPtr decimalsToReals(const ColumnPtr& in, const DataType& to) {
  // Small whole numbers and powers of ten are exact, so their quotient rounds once.
  if (in->is<Buffer<int64_t>>() && in->type.scale() <= kNarrowDigits &&
      magnitudeBits(in->integers()) < 51) {
    return mapAllRows(
        to, in->size, in->validity,
        [all = in->integers().data(), unit = static_cast<double>(powerOfTen(in->type.scale()))](
            std::size_t row) { return simd::smallToDouble(all[row]) / unit; });
  }
  return convertRows(*in, to, [&](std::size_t row) {
    return std::optional(Decimal(in->whole(row), in->type.scale()).toDouble());
  });
}

ColumnPtr realsToIntegers(const ColumnPtr& in, const DataType& to) {
  const Widened<double> values(*in);
  const double* const all = values.data();
  const auto limits = limitsOf(to);
  const double bound = std::min(0x1p51, static_cast<double>(limits.second));
  if (!simd::any(in->size, [=](std::size_t row) { return !(std::abs(all[row]) < bound); }))
    return mapAllRows(to, in->size, in->validity, [all](std::size_t row) {
      return simd::smallToInteger(std::trunc(all[row]));
    });
  return convertRows(*in, to, [=](std::size_t row) {
    return all[row] >= -0x1p63 && all[row] < 0x1p63 ? within(static_cast<int64_t>(all[row]), limits)
                                                    : std::nullopt;
  });
}

Conversion chain(Conversion first, Conversion second) {
  return {[=](const ColumnPtr& in, Mask& lost) {
            return second.convert(first.convert(in, lost), lost);
          },
          first.isFallible || second.isFallible};
}

Conversion betweenNumbers(const DataType& from, const DataType& to) {
  if (isFloating(from)) {
    if (to == kBoolean) return mapping<double>(to, [](double x) { return int64_t{x != 0}; });
    if (isFloating(to)) return mapping<double>(to, std::identity());
    if (to != kDecimal)
      return plain(true, [to](const ColumnPtr& in) { return realsToIntegers(in, to); });
    // As in Spark, the digits are those that the double prints with.
    const Conversion print = plain(false, [](const ColumnPtr& in) { return toTexts(in); });
    return chain(chain(mapping<double>(kDouble, std::identity()), print), *fromText(to));
  }
  if (to == kBoolean) {
    return plain(false, [](const ColumnPtr& in) {
      return convertRows(*in, kBoolean, [&](std::size_t row) {
        return std::optional(int64_t{in->whole(row) != 0});
      });
    });
  }
  if (!isFloating(to)) return rescaling(from, to);
  if (from == kDecimal)
    return plain(false, [to](const ColumnPtr& in) { return decimalsToReals(in, to); });
  if (to == kFloat)
    return mapping<int64_t>(to, [](int64_t x) { return double{static_cast<float>(x)}; });
  return mapping<int64_t>(to, [](int64_t x) { return simd::toDouble(x); });
}

ColumnPtr secondsToTimestamps(const ColumnPtr& in) {
  return convertRows(
      *in, kTimestamp, [all = in->doubles().data()](std::size_t row) -> std::optional<int64_t> {
        constexpr double kLastSecond = 253'402'300'799;  // Of the year 9999.
        if (!(std::abs(all[row]) <= kLastSecond)) return std::nullopt;
        // The whole seconds apart, since all the microseconds may have more digits than a double.
        const double whole = std::trunc(all[row]);
        return static_cast<int64_t>(whole) * 1'000'000 + std::llround((all[row] - whole) * 1e6);
      });
}

std::optional<Conversion> ofTimes(const DataType& from, const DataType& to) {
  if (isNumeric(from) && to == kTimestamp)
    return chain(betweenNumbers(from, kDouble), plain(true, secondsToTimestamps));
  if (from == kTimestamp && isFloating(to))
    return mapping<int64_t>(to, [](int64_t micros) { return static_cast<double>(micros) / 1e6; });
  if (from == kTimestamp && to == kDecimal) {
    const DataType seconds = DataType::decimal(19, 6);
    return chain(mapping<int64_t>(seconds, std::identity()), rescaling(seconds, to));
  }
  if (from == kTimestamp && isIntegral(to)) {
    const auto seconds = [](int64_t micros) {
      return micros / 1'000'000 - (micros % 1'000'000 < 0 ? 1 : 0);
    };
    return chain(mapping<int64_t>(kInteger, seconds), rescaling(kInteger, to));
  }
  if (!isDatetime(from) || !isDatetime(to)) return std::nullopt;
  if (to == kDate)
    return mapping<int64_t>(to, [](int64_t micros) { return Timestamp{micros}.date().days; });
  const std::uint64_t factor = from == kDate ? Timestamp::kPerDay : 1;
  return mapping<int64_t>(to, [factor](int64_t x) {
    return static_cast<int64_t>(static_cast<std::uint64_t>(x) * factor);
  });
}

std::optional<Conversion> conversionFor(const DataType& from, const DataType& to);

/// `conversion` of `in`, with the rows at or inside which it failed added to `lost`.
ColumnPtr convertAndCheck(const Conversion& conversion, const ColumnPtr& in, Mask& lost) {
  ColumnPtr out = conversion.convert(in, lost);
  if (!conversion.isFallible || !out->hasNulls()) return out;
  Mask failed = presentRows(*in) - out->validity;
  // As in Spark, NaN and the infinities become null decimals, and no error.
  if (isFloating(in->type) && out->type == kDecimal) {
    const Widened<double> values(*in);
    failed = failed & rowsWhere(in->size, [all = values.data()](std::size_t row) {
               return std::isfinite(all[row]);
             });
  }
  lost = lost | failed;
  return out;
}

std::optional<Conversion> ofLists(const DataType& from, const DataType& to) {
  const auto inner = conversionFor(from.element(), to.element());
  if (!inner) return std::nullopt;
  const auto convert = [to, inner](const ColumnPtr& in, Mask& lost) {
    const auto& [offsets, elements] = in->as<Lists>();
    Mask lostElements = noRows(elements->size);
    ColumnPtr converted = elements->size > 0 ? convertAndCheck(*inner, elements, lostElements)
                                             : ColumnBuilder(to.element()).finish();
    forEachRow(lostElements, [&](std::size_t element) {
      addRow(lost,
             static_cast<std::size_t>(std::ranges::upper_bound(in->as<Lists>().offsets, element) -
                                      in->as<Lists>().offsets.begin()) -
                 1);
    });
    ColumnPtr out = share({to, in->size, Lists{offsets, std::move(converted)}, in->validity});
    // A map cannot have a null key.
    return to == kMap ? keepValid(out, allRows(in->size) - lost) : out;
  };
  return Conversion{convert, inner->isFallible};
}

std::optional<Conversion> ofStructs(const DataType& from, const DataType& to) {
  if (from.fields().size() != to.fields().size()) return std::nullopt;
  std::vector<Conversion> inner;
  for (const Field& field : from.fields()) {
    const auto conversion = conversionFor(field.type, to.fields()[inner.size()].type);
    if (!conversion) return std::nullopt;
    inner.push_back(*conversion);
  }
  const auto convert = [to, inner](const ColumnPtr& in, Mask& lost) {
    Structs out = in->as<Structs>();
    for (std::size_t i = 0; i < inner.size(); ++i)
      out.fields[i] = convertAndCheck(inner[i], out.fields[i], lost);
    return share({to, in->size, std::move(out), in->validity});
  };
  return Conversion{convert, std::ranges::any_of(inner, &Conversion::isFallible)};
}

std::optional<Conversion> conversionFor(const DataType& from, const DataType& to) {
  if (from == to) return plain(false, [](const ColumnPtr& in) { return in; });
  if (from == kNull)
    return plain(false, [to](const ColumnPtr& in) { return constantColumn(null, to, in->size); });
  if (to == kString) return plain(false, [](const ColumnPtr& in) { return toTexts(in); });
  if (from == kString) return fromText(to);
  if ((isNumeric(from) || from == kBoolean) && (isNumeric(to) || to == kBoolean))
    return betweenNumbers(from, to);
  if (from.kind() != to.kind()) return ofTimes(from, to);
  return from == kStruct ? ofStructs(from, to) : ofLists(from, to);
}

}  // namespace

std::optional<Signature> castSignature(const DataType& from, const DataType& to, bool orNull) {
  const std::optional<Conversion> conversion = conversionFor(from, to);
  if (!conversion) return std::nullopt;
  const auto kernel = [=](Inputs in, const RecordBatch& batch) {
    Mask lost = noRows(batch.rows);
    ColumnPtr out = convertAndCheck(*conversion, in[0], lost);
    if (orNull || !anyRow(lost)) return out;
    throw RowError(
        rowsOf(lost)[0],
        fmt::format("cannot be cast to {}; correct it, or use tryCast to get null", typeName(to)));
  };
  return Signature{{from}, to, kernel, conversion->isFallible && !orNull};
}

ColumnPtr tryCast(const ColumnPtr& column, const DataType& to) {
  if (column->type == to) return column;
  Mask lost = noRows(column->size);
  return conversionFor(column->type, to).value().convert(column, lost);
}

}  // namespace iskra::expr
