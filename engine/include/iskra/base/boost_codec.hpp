#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/is_bitwise_serializable.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <streambuf>

#include "iskra/base/bytes.hpp"

namespace iskra::detail {

namespace probe {

// Boost declares a catch-all `serialize` that fails only once it is instantiated. This twin makes
// the call ambiguous unless the type has a `serialize` of its own.
template <typename Archive, typename T>
void serialize(Archive&, T&, unsigned int);

template <typename T>
concept HasFreeSerialize = requires(boost::archive::binary_oarchive& archive, T& value) {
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

/// Lets a Boost archive use a `Writer` or a `Reader`.
class ArchiveStream final : public std::streambuf {
 public:
  explicit ArchiveStream(Writer& writer) : writer_(&writer) {}
  explicit ArchiveStream(Reader& reader) : reader_(&reader) {}

 private:
  std::streamsize xsputn(const char* source, std::streamsize size) override;
  std::streamsize xsgetn(char* target, std::streamsize size) override;

  Writer* writer_ = nullptr;
  Reader* reader_ = nullptr;
};

inline constexpr unsigned kArchiveFlags = boost::archive::no_header | boost::archive::no_codecvt;

// Each value has its own archive: Boost tracks addresses, and would mistake the values that pass
// through one reused slot for a single object.
template <typename T>
void saveWithBoost(Writer& out, const T& value) {
  ArchiveStream stream(out);
  boost::archive::binary_oarchive(stream, kArchiveFlags) << value;
}

template <typename T>
void loadWithBoost(Reader& in, T& value) {
  value = T();
  ArchiveStream stream(in);
  boost::archive::binary_iarchive(stream, kArchiveFlags) >> value;
}

}  // namespace iskra::detail
