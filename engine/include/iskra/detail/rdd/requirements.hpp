#pragma once

#include "iskra/detail/rdd/narrow.hpp"

/// Checks that turn a misuse into one worded compile error. Each returns whether it passed, so that
/// the operation's body, and the pages of errors that it would cause, can be skipped.
namespace iskra::detail {

struct NotAPair {};

template <typename T>
struct PairParts {
  using Key = NotAPair;
  using Value = NotAPair;
};
template <typename K, typename V>
struct PairParts<std::pair<K, V>> {
  using Key = K;
  using Value = V;
};

template <typename F, typename... Args>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<const F&, const Args&...>>;

/// Text literals would dangle on another rank, so they become strings.
template <typename T>
struct Stored {
  using Type = T;
};
template <>
struct Stored<const char*> {
  using Type = std::string;
};
template <typename A, typename B>
struct Stored<std::pair<A, B>> {
  using Type = std::pair<typename Stored<A>::Type, typename Stored<B>::Type>;
};
template <typename F, typename... Args>
using ElementFrom = typename Stored<ResultOf<F, Args...>>::Type;

template <typename F, typename... Args>
consteval bool callable() {
  constexpr bool kCallable = std::is_invocable_v<const F&, const Args&...>;
  static_assert(kCallable,
                "Iskra: this function cannot be called with the RDD's elements. Take them by value "
                "or as `const T&`, and do not make the lambda `mutable`.");
  return kCallable;
}

template <typename F, typename... Args>
consteval bool returnsValue() {
  if constexpr (callable<F, Args...>()) {
    constexpr bool kReturns = !std::is_void_v<ResultOf<F, Args...>>;
    static_assert(kReturns, "Iskra: this function must return a value; for effects use foreach.");
    return kReturns;
  }
  return false;
}

template <typename F, typename T>
consteval bool returnsBool() {
  if constexpr (callable<F, T>()) {
    constexpr bool kTests = std::is_constructible_v<bool, ResultOf<F, T>>;
    static_assert(kTests, "Iskra: this function must return a bool.");
    return kTests;
  }
  return false;
}

template <typename F, typename T>
consteval bool returnsElements() {
  if constexpr (callable<F, T>()) {
    constexpr bool kIterable = Iterable<ResultOf<F, T>>;
    static_assert(kIterable,
                  "Iskra: this function must return a container, a range or an optional; for one "
                  "element use map.");
    return kIterable;
  }
  return false;
}

template <typename F, typename C, typename V>
consteval bool merges() {
  constexpr bool kMerges = [] {
    if constexpr (std::is_invocable_v<const F&, C&&, const V&>) {
      return std::is_constructible_v<C, std::invoke_result_t<const F&, C&&, const V&>>;
    } else {
      return std::is_invocable_v<const F&, C&, const V&>;
    }
  }();
  static_assert(kMerges,
                "Iskra: this function must take the result so far and one more value, and return "
                "the new result; or take the first as `Result&` and update it.");
  return kMerges;
}

template <typename... Types>
consteval bool travels() {
  constexpr bool kTravels = (Encodable<Types> && ...);
  static_assert(
      kTravels,
      "Iskra: this type cannot be serialised. Give it a default constructor and "
      "`template <class Archive> void serialize(Archive& ar, unsigned) { ar & a & b; }`.");
  return kTravels;
}

template <typename T>
consteval bool isPair() {
  constexpr bool kIsPair = kIsA<T, std::pair>;
  static_assert(kIsPair, "Iskra: this needs an RDD of std::pair<Key, Value>; use keyBy or map.");
  return kIsPair;
}

template <typename T>
consteval bool keyed() {
  if constexpr (isPair<T>()) {
    constexpr bool kComparable = std::equality_comparable<typename T::first_type>;
    static_assert(kComparable, "Iskra: a key needs `operator==`.");
    if constexpr (kComparable) return travels<T>();
  }
  return false;
}

template <typename K>
consteval bool ordered() {
  constexpr bool kOrdered = requires(const K& key) { key < key; };
  static_assert(kOrdered, "Iskra: sorting needs `operator<`, or a function that gives a key.");
  return kOrdered;
}

template <typename T>
consteval bool numeric() {
  static_assert(std::is_arithmetic_v<T>, "Iskra: this needs an RDD of numbers; map to them first.");
  return std::is_arithmetic_v<T>;
}

}  // namespace iskra::detail
