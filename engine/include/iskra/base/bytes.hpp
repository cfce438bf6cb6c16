#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "iskra/base/buffer.hpp"

namespace iskra {

inline ByteView asBytes(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view asText(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Appends bytes to a window of memory; a subclass says what happens when the window is full.
class Writer {
 public:
  void write(const void* source, std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - cursor_)) [[unlikely]] {
      return overflow({static_cast<const std::byte*>(source), size});
    }
    std::byte* const target = cursor_;
    cursor_ += size;
    if (size > 0) std::memcpy(target, source, size);
  }

  /// Room for `size` bytes, to be filled at once, with `spare` more to scribble on. Null if the
  /// window does not have it.
  std::byte* claim(std::size_t size, std::size_t spare) {
    if (size + spare >= static_cast<std::size_t>(end_ - cursor_)) return nullptr;
    return std::exchange(cursor_, cursor_ + size);
  }

  /// Seven bits a byte, lowest first; the high bit says that more follow.
  void writeLength(std::uint64_t length) {
    for (; length >= 0x80; length >>= 7) writeByte(static_cast<std::uint8_t>(length | 0x80));
    writeByte(static_cast<std::uint8_t>(length));
  }

  void writeByte(std::uint8_t byte) { write(&byte, 1); }

 protected:
  Writer() = default;
  Writer(Writer&&) = default;
  ~Writer() = default;

  /// Writes `bytes`, which do not fit in the window.
  virtual void overflow(ByteView bytes) = 0;

  std::byte* cursor_ = nullptr;
  std::byte* end_ = nullptr;
};

/// Writes into one growing buffer.
class BufferWriter final : public Writer {
 public:
  std::size_t size() const { return static_cast<std::size_t>(cursor_ - bytes_.data()); }
  ByteView view() const { return {bytes_.data(), size()}; }
  void clear() { cursor_ = bytes_.data(); }

 private:
  void overflow(ByteView bytes) override;

  Bytes bytes_;
};

/// Reads what a `Writer` wrote. Throws `Error` rather than read past the end.
class Reader {
 public:
  explicit Reader(ByteView bytes) : cursor_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  ByteView take(std::size_t size) {
    if (size > remaining()) failTruncated();
    return {std::exchange(cursor_, cursor_ + size), size};
  }

  void read(void* target, std::size_t size) {
    if (size > 0) std::memcpy(target, take(size).data(), size);
  }

  std::uint8_t readByte() { return static_cast<std::uint8_t>(take(1)[0]); }

  std::uint64_t readLength() {
    std::uint64_t length = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = readByte();
      length |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return length;
  }

  std::size_t remaining() const { return static_cast<std::size_t>(end_ - cursor_); }

 private:
  [[noreturn]] static void failTruncated();

  const std::byte* cursor_;
  const std::byte* end_;
};

/// XXH3: the same on every machine and in every run.
std::uint64_t hashBytes(ByteView bytes);

}  // namespace iskra
