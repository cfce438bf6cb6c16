#pragma once

#include <boost/archive/basic_binary_iarchive.hpp>
#include <boost/archive/basic_binary_oarchive.hpp>
#include <boost/archive/detail/register_archive.hpp>
#include <boost/archive/impl/basic_binary_iarchive.ipp>
#include <boost/serialization/array_optimization.hpp>
#include <boost/serialization/array_wrapper.hpp>
#include <boost/serialization/is_bitwise_serializable.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>

#include "iskra/base/bytes.hpp"

/// Boost's binary archives, on a `Writer` and a `Reader`. Those on streams build a locale each,
/// which takes ten times as long as a typical value.
namespace iskra::detail {

struct BitwiseArrays {
  template <typename T>
  using apply = boost::serialization::is_bitwise_serializable<T>;
};

class OutArchive : public boost::archive::basic_binary_oarchive<OutArchive> {
 public:
  using use_array_optimization = BitwiseArrays;

  explicit OutArchive(Writer& out) : basic_binary_oarchive(boost::archive::no_header), out_(out) {}

  void save_binary(const void* source, std::size_t size) { out_.write(source, size); }
  template <typename T>
  void save(const T& value) {
    save_binary(&value, sizeof value);
  }
  template <typename Char>
  void save(const std::basic_string<Char>& text) {
    out_.writeLength(text.size());
    save_binary(text.data(), text.size() * sizeof(Char));
  }
  template <typename T>
  void save_array(const boost::serialization::array_wrapper<T>& array, unsigned /*version*/) {
    save_binary(array.address(), array.count() * sizeof(T));
  }

 private:
  friend class boost::archive::detail::interface_oarchive<OutArchive>;

  Writer& out_;
};

class InArchive : public boost::archive::basic_binary_iarchive<InArchive> {
 public:
  using use_array_optimization = BitwiseArrays;

  explicit InArchive(Reader& in) : basic_binary_iarchive(boost::archive::no_header), in_(in) {}

  void load_binary(void* target, std::size_t size) { in_.read(target, size); }
  template <typename T>
  void load(T& value) {
    load_binary(&value, sizeof value);
  }
  template <typename Char>
  void load(std::basic_string<Char>& text) {
    text.resize(in_.readLength());
    load_binary(text.data(), text.size() * sizeof(Char));
  }
  template <typename T>
  void load_array(boost::serialization::array_wrapper<T>& array, unsigned /*version*/) {
    load_binary(array.address(), array.count() * sizeof(T));
  }

 private:
  friend class boost::archive::detail::interface_iarchive<InArchive>;

  Reader& in_;
};

namespace probe {

// Boost declares a catch-all `serialize` that fails only once it is instantiated. This twin makes
// the call ambiguous unless the type has a `serialize` of its own.
template <typename Archive, typename T>
void serialize(Archive&, T&, unsigned int);

template <typename T>
concept HasFreeSerialize = requires(OutArchive& archive, T& value) {
  serialize(archive, value, boost::serialization::version_type(0));
};

// The member is often private; then only a clash of names can reveal it.
struct Named {
  int serialize;
};
template <typename T>
struct Both : T, Named {};

template <typename T>
concept HasMemberSerialize = std::is_final_v<T> || !requires { &Both<T>::serialize; };

}  // namespace probe

template <typename T>
concept BoostSerializable = std::is_class_v<T> && std::is_default_constructible_v<T> &&
                            (probe::HasMemberSerialize<T> || probe::HasFreeSerialize<T>);

// Each value has its own archive: Boost tracks addresses, and would mistake the values that pass
// through one reused slot for a single object.
template <typename T>
void saveWithBoost(Writer& out, const T& value) {
  OutArchive(out) << value;
}

template <typename T>
void loadWithBoost(Reader& in, T& value) {
  value = T();
  InArchive(in) >> value;
}

}  // namespace iskra::detail

BOOST_SERIALIZATION_REGISTER_ARCHIVE(iskra::detail::OutArchive)
BOOST_SERIALIZATION_REGISTER_ARCHIVE(iskra::detail::InArchive)
BOOST_SERIALIZATION_USE_ARRAY_OPTIMIZATION(iskra::detail::OutArchive)
BOOST_SERIALIZATION_USE_ARRAY_OPTIMIZATION(iskra::detail::InArchive)
