#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "iskra/base/codec.hpp"

/// What a key's value means to a shuffle: its hash, equality and order. Among floating-point keys,
/// -0.0 equals 0.0, and all NaNs are one key that sorts last.
namespace iskra {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// Maps a hash evenly onto [0, count), by its high bits.
inline std::uint64_t scaleHash(std::uint64_t hash, std::uint64_t count) {
  return static_cast<std::uint64_t>((static_cast<UInt128>(hash) * count) >> 64);
}

inline std::uint64_t mixBits(std::uint64_t word) {
  const UInt128 product = static_cast<UInt128>(word) * 0x9E3779B97F4A7C15U;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

inline std::uint64_t combineHashes(std::uint64_t first, std::uint64_t second) {
  return mixBits(mixBits(first + 0x632BE59BD9B4E019U) ^ second);
}

/// A hash of how the values encode.
template <typename... Values>
std::uint64_t hashValue(const Values&... values) {
  BufferWriter encoded;
  (encode(encoded, values), ...);
  return hashBytes(encoded.view());
}

inline constexpr std::size_t kShortText = 16;

/// Two words that, with its size, tell a short text from any other. They take no call and, from
/// four bytes up, no branch on the size, which could not be predicted.
inline std::pair<std::uint64_t, std::uint64_t> wordsOfShort(std::string_view text) {
  const std::size_t size = text.size();
  if (size == 0) return {};
  const auto byte = [text](std::size_t at) {
    return std::uint64_t{static_cast<unsigned char>(text[at])};
  };
  if (size < 4) return {byte(0) | byte(size / 2) << 8, byte(size - 1)};
  const auto four = [text](std::size_t at) {
    std::uint32_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return std::uint64_t{word};
  };
  const std::size_t step = size / 8 * 4;
  return {four(0) | four(step) << 32, four(size - 4) | four(size - 4 - step) << 32};
}

inline std::uint64_t hashText(std::string_view text) {
  if (text.size() > kShortText) return hashBytes(asBytes(text));
  const auto [first, second] = wordsOfShort(text);
  return combineHashes(mixBits(first) + text.size(), second);
}

inline bool sameText(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         (a.size() > kShortText ? a == b : wordsOfShort(a) == wordsOfShort(b));
}

/// A word whose unsigned order is the order of the numbers.
template <detail::Scalar T>
std::uint64_t orderedWord(T value) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if constexpr (std::is_enum_v<T>) {
    return orderedWord(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    constexpr auto kInfinity =
        std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value) + 0.0);
    const std::uint64_t nan = 0 - static_cast<std::uint64_t>((bits & ~kSign) > kInfinity);
    return (bits ^ (kSign | (0 - (bits >> 63)))) | nan;
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) ^ kSign;
  } else {
    return value;
  }
}

/// The double that has this word. Zero and NaN come back without a sign.
inline double fromOrderedWord(std::uint64_t word) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  return std::bit_cast<double>((word & kSign) != 0 ? word ^ kSign : ~word);
}

namespace detail {

template <typename T>
concept Tuple = kIsA<T, std::pair> || kIsA<T, std::tuple>;

template <typename T>
concept List = kIsA<T, std::vector> || kIsArray<T>;

template <typename T>
concept SortsAsText = std::is_same_v<T, std::string> || requires { T::kSortsAsText; };

}  // namespace detail

/// A type may define `hash_value`, as for Boost; it must if equal values can encode differently.
template <typename K>
std::uint64_t hashKey(const K& key) {
  if constexpr (std::is_integral_v<K>) {
    return mixBits(static_cast<std::uint64_t>(key));
  } else if constexpr (detail::Scalar<K>) {
    return mixBits(mixBits(orderedWord(key)));
  } else if constexpr (std::is_same_v<K, std::string>) {
    return hashText(key);
  } else if constexpr (detail::kIsA<K, std::optional>) {
    return key ? combineHashes(1, hashKey(*key)) : 0;
  } else if constexpr (detail::kIsA<K, std::variant>) {
    return std::visit([](const auto& held) { return hashKey(held); }, key);
  } else if constexpr (detail::List<K>) {
    std::uint64_t hash = 0;
    for (const typename K::value_type& element : key) hash = combineHashes(hash, hashKey(element));
    return hash;
  } else if constexpr (!detail::Tuple<K> && requires { hash_value(key); }) {
    return combineHashes(0, hash_value(key));
  } else if constexpr (detail::Record<K>) {
    std::uint64_t hash = 0;
    std::apply([&](const auto&... field) { ((hash = combineHashes(hash, hashKey(field))), ...); },
               detail::fieldsOf(key));
    return hash;
  } else {
    return hashValue(key);
  }
}

/// Negative, zero or positive, as `a` sorts before, with or after `b`.
template <typename K>
int compareKeys(const K& a, const K& b) {
  if constexpr (std::is_floating_point_v<K>) {
    return a < b ? -1 : b < a ? 1 : int{std::isnan(a)} - int{std::isnan(b)};
  } else if constexpr (detail::SortsAsText<K>) {
    return a.compare(b);
  } else if constexpr (detail::kIsA<K, std::optional>) {
    return a && b ? compareKeys(*a, *b) : int{a.has_value()} - int{b.has_value()};
  } else if constexpr (detail::List<K>) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      if (const int order = compareKeys<typename K::value_type>(a[i], b[i])) return order;
    }
    return compareKeys(a.size(), b.size());
  } else if constexpr (detail::Tuple<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      int order = 0;
      ((order = order != 0 ? order : compareKeys(std::get<I>(a), std::get<I>(b))), ...);
      return order;
    }(std::make_index_sequence<std::tuple_size_v<K>>{});
  } else {
    return a < b ? -1 : b < a ? 1 : 0;
  }
}

template <typename K>
bool sameKey(const K& a, const K& b) {
  if constexpr (std::is_floating_point_v<K>) {
    return compareKeys(a, b) == 0;
  } else if constexpr (std::is_same_v<K, std::string>) {
    return sameText(a, b);
  } else if constexpr (detail::kIsA<K, std::optional>) {
    return a && b ? sameKey(*a, *b) : !a && !b;
  } else if constexpr (detail::List<K>) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), sameKey<typename K::value_type>);
  } else if constexpr (detail::Tuple<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (sameKey(std::get<I>(a), std::get<I>(b)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<K>>{});
  } else {
    return a == b;
  }
}

/// The order of `compareKeys`, as a comparator.
struct KeyLess {
  template <typename K>
  bool operator()(const K& a, const K& b) const {
    return compareKeys(a, b) < 0;
  }
};

}  // namespace iskra
