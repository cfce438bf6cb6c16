#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "iskra/detail/base/boost_codec.hpp"

namespace iskra {

namespace detail {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

template <typename T>
inline constexpr bool kIsArray = false;
template <typename T, std::size_t N>
inline constexpr bool kIsArray<std::array<T, N>> = true;

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A type that lists its members: `static auto fields(auto& self) { return std::tie(self.a); }`.
template <typename T>
concept ListsFields = requires(T& value) { std::tuple_size<decltype(T::fields(value))>::value; };

template <typename T>
concept Record = kIsA<T, std::pair> || kIsA<T, std::tuple> || ListsFields<T>;

template <typename T>
concept Contiguous =
    kIsA<T, Buffer> || kIsArray<T> || std::is_same_v<T, std::string> ||
    (kIsA<T, std::vector> && !std::is_same_v<typename T::value_type, bool>) ||
    (requires(T& eigen) { eigen.conservativeResize(0); } && T::IsVectorAtCompileTime != 0);

template <typename T>
concept Inserting = kIsA<T, std::map> || kIsA<T, std::unordered_map> || kIsA<T, std::set> ||
                    kIsA<T, std::unordered_set> || std::is_same_v<T, std::vector<bool>>;

/// A tuple of references to the members of a `Record`.
template <typename T>
auto fieldsOf(T& record) {
  using Plain = std::remove_const_t<T>;
  if constexpr (ListsFields<Plain>) {
    return Plain::fields(record);
  } else {
    return std::apply([](auto&... fields) { return std::tie(fields...); }, record);
  }
}

std::string demangle(const std::type_info& type);

/// What the allocator adds to each allocation, roughly.
inline constexpr std::size_t kAllocationOverhead = 24;

}  // namespace detail

/// How values of a type travel and are stored. Numbers, strings, Eigen vectors, and pairs, tuples,
/// optionals, variants and containers of them go field by field, as do types that list their
/// `fields`. Any other type goes through its Boost `serialize`.
template <typename T>
struct Codec {
  static constexpr bool kEncodable = detail::BoostSerializable<T>;
  /// The bytes in memory are the encoding.
  static constexpr bool kRaw = false;
  /// `heapBytes` is slow.
  static constexpr bool kOpaque = kEncodable;

  static void write(Writer& out, const T& value) { detail::saveWithBoost(out, value); }
  static void read(Reader& in, T& value) { detail::loadWithBoost(in, value); }
  static std::string name() { return detail::demangle(typeid(T)); }

  /// An estimate of the memory that a value owns beyond `sizeof(T)`, from its content alone.
  static std::size_t heapBytes([[maybe_unused]] const T& value) {
    if constexpr (kEncodable && !std::is_trivially_destructible_v<T>) {
      BufferWriter encoded;
      write(encoded, value);
      return encoded.size() + detail::kAllocationOverhead;
    }
    return 0;
  }
};

template <typename T>
concept Encodable = Codec<T>::kEncodable;

template <typename T>
void encode(Writer& out, const T& value) {
  if constexpr (Codec<T>::kRaw) {
    out.write(&value, sizeof(T));
  } else {
    Codec<T>::write(out, value);
  }
}

/// Overwrites `value`, reusing its capacity.
template <typename T>
void decodeInto(Reader& in, T& value) {
  if constexpr (Codec<T>::kRaw) {
    in.read(&value, sizeof(T));
  } else {
    Codec<T>::read(in, value);
  }
}

template <typename T>
T decode(Reader& in) {
  T value{};
  decodeInto(in, value);
  return value;
}

template <typename T>
void encodeAll(Writer& out, std::span<const T> values) {
  if constexpr (Codec<T>::kRaw) {
    out.write(values.data(), values.size_bytes());
  } else {
    for (const T& value : values) encode(out, value);
  }
}

template <typename T>
void decodeAll(Reader& in, std::span<T> values) {
  if constexpr (Codec<T>::kRaw) {
    in.read(values.data(), values.size_bytes());
  } else {
    for (T& value : values) decodeInto(in, value);
  }
}

template <typename T>
std::size_t heapBytes(const T& value) {
  if constexpr (std::is_trivially_destructible_v<T>) {
    return 0;
  } else {
    return Codec<T>::heapBytes(value);
  }
}

template <detail::Scalar T>
struct Codec<T> {
  static constexpr bool kEncodable = true, kRaw = true, kOpaque = false;

  static std::string name() {
    if (std::is_same_v<T, bool>) return "bool";
    if (std::is_same_v<T, char>) return "char";
    const char* kind = std::is_enum_v<T>             ? "enum"
                       : std::is_floating_point_v<T> ? "float"
                       : std::is_signed_v<T>         ? "int"
                                                     : "uint";
    return fmt::format("{}{}", kind, 8 * sizeof(T));
  }
};

template <>
struct Codec<std::monostate> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer&, std::monostate) {}
  static void read(Reader&, std::monostate&) {}
  static std::string name() { return "()"; }
};

namespace detail {

template <typename T, typename Tie = decltype(fieldsOf(std::declval<T&>()))>
struct RecordCodec;

template <typename T, typename... Fields>
struct RecordCodec<T, std::tuple<Fields&...>> {
  static constexpr bool kEncodable =
      std::is_default_constructible_v<T> && (Codec<Fields>::kEncodable && ...);
  // Only a pair is known to keep its fields in order.
  static constexpr bool kRaw =
      kIsA<T, std::pair> && (Codec<Fields>::kRaw && ...) && (sizeof(Fields) + ... + 0) == sizeof(T);
  static constexpr bool kOpaque = (Codec<Fields>::kOpaque || ...);

  static void write(Writer& out, const T& value) {
    std::apply([&](const auto&... field) { (encode(out, field), ...); }, fieldsOf(value));
  }
  static void read(Reader& in, T& value) {
    std::apply([&](auto&... field) { (decodeInto(in, field), ...); }, fieldsOf(value));
  }
  static std::size_t heapBytes(const T& value) {
    return std::apply([](const auto&... field) { return (iskra::heapBytes(field) + ... + 0); },
                      fieldsOf(value));
  }
  static std::string name() {
    std::string list;
    (list.append(list.empty() ? "" : ", ").append(Codec<Fields>::name()), ...);
    return fmt::format("({})", list);
  }
};

template <typename T>
struct ElementOf {
  using Type = typename T::value_type;
};
template <typename T>
  requires requires { typename T::mapped_type; }
struct ElementOf<T> {
  using Type = std::pair<typename T::key_type, typename T::mapped_type>;
};

}  // namespace detail

template <detail::Record T>
struct Codec<T> : detail::RecordCodec<T> {};

template <typename T>
struct Codec<std::optional<T>> {
  static constexpr bool kEncodable = Codec<T>::kEncodable, kRaw = false;
  static constexpr bool kOpaque = Codec<T>::kOpaque;

  static void write(Writer& out, const std::optional<T>& value) {
    out.writeByte(value.has_value());
    if (value) encode(out, *value);
  }
  static void read(Reader& in, std::optional<T>& value) {
    if (in.readByte() == 0) return value.reset();
    decodeInto(in, value ? *value : value.emplace());
  }
  static std::size_t heapBytes(const std::optional<T>& value) {
    return value ? iskra::heapBytes(*value) : 0;
  }
  static std::string name() { return Codec<T>::name() + "?"; }
};

template <typename... Types>
struct Codec<std::variant<Types...>> {
  using Variant = std::variant<Types...>;
  static constexpr bool kEncodable = (Codec<Types>::kEncodable && ...), kRaw = false;
  static constexpr bool kOpaque = (Codec<Types>::kOpaque || ...);

  static void write(Writer& out, const Variant& value) {
    out.writeLength(value.index());
    std::visit([&](const auto& held) { encode(out, held); }, value);
  }
  static void read(Reader& in, Variant& value) {
    [&, index = in.readLength()]<std::size_t... I>(std::index_sequence<I...>) {
      ((I == index ? decodeInto(in, value.template emplace<I>()) : void()), ...);
    }(std::index_sequence_for<Types...>());
  }
  static std::size_t heapBytes(const Variant& value) {
    return std::visit([](const auto& held) { return iskra::heapBytes(held); }, value);
  }
  static std::string name() { return "one of " + Codec<std::tuple<Types...>>::name(); }
};

template <detail::Contiguous T>
struct Codec<T> {
  using Element = typename T::value_type;
  static constexpr bool kEncodable = Codec<Element>::kEncodable, kRaw = false;
  static constexpr bool kOpaque = Codec<Element>::kOpaque;

  static void write(Writer& out, const T& value) {
    if constexpr (!detail::kIsArray<T>) out.writeLength(sizeOf(value));
    encodeAll<Element>(out, {value.data(), sizeOf(value)});
  }
  static void read(Reader& in, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value.assign(asText(in.take(in.readLength())));
    } else {
      using Size = decltype(value.size());
      if constexpr (!detail::kIsArray<T>) value.resize(static_cast<Size>(in.readLength()));
      decodeAll<Element>(in, {value.data(), sizeOf(value)});
    }
  }
  static std::size_t heapBytes(const T& value) {
    constexpr std::size_t kInlineElements = std::is_same_v<T, std::string> ? 15 : 0;
    if (sizeOf(value) <= kInlineElements) return 0;
    std::size_t bytes = sizeOf(value) * sizeof(Element) + detail::kAllocationOverhead;
    for (const Element& element : std::span(value.data(), sizeOf(value))) {
      bytes += iskra::heapBytes(element);
    }
    return bytes;
  }
  static std::string name() {
    if constexpr (detail::kIsArray<T>) {
      return fmt::format("[{}; {}]", Codec<Element>::name(), std::tuple_size_v<T>);
    }
    return std::is_same_v<T, std::string> ? "string" : fmt::format("[{}]", Codec<Element>::name());
  }

 private:
  static std::size_t sizeOf(const T& value) { return static_cast<std::size_t>(value.size()); }
};

template <detail::Inserting T>
struct Codec<T> {
  using Element = typename detail::ElementOf<T>::Type;
  static constexpr bool kEncodable = Codec<Element>::kEncodable, kRaw = false, kOpaque = true;

  static void write(Writer& out, const T& value) {
    out.writeLength(value.size());
    for (const auto& element : value) encode<Element>(out, element);
  }
  static void read(Reader& in, T& value) {
    value.clear();
    for (auto left = in.readLength(); left > 0; --left) {
      value.insert(value.end(), decode<Element>(in));
    }
  }
  static std::size_t heapBytes(const T& value) {
    std::size_t bytes = value.size() * (sizeof(Element) + 2 * detail::kAllocationOverhead);
    for (const auto& element : value) bytes += iskra::heapBytes<Element>(element);
    return bytes;
  }
  static std::string name() { return fmt::format("[{}]", Codec<Element>::name()); }
};

/// Adds up the memory that a sequence of values takes. The total depends on the values alone.
template <typename T>
class Meter {
 public:
  void add(const T& value) {
    if (!Codec<T>::kOpaque || seen_++ % kOpaqueSampling == 0) last_ = heapBytes(value);
    bytes_ += sizeof(T) + last_;
  }

  void add(std::span<const T> values) {
    if constexpr (std::is_trivially_destructible_v<T>) {
      bytes_ += values.size_bytes();
    } else {
      for (const T& value : values) add(value);
    }
  }

  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t kOpaqueSampling = 16;

  std::size_t bytes_ = 0;
  std::size_t last_ = 0;
  std::size_t seen_ = 0;
};

}  // namespace iskra
