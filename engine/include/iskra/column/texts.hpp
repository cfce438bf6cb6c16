#pragma once

#include <algorithm>
#include <cstring>

#include "iskra/base/codec.hpp"

namespace iskra {

/// Strings end to end, and the offset of each: Arrow's large string array.
class Texts {
 public:
  Texts() : offsets_(1, 0) {}

  std::size_t size() const { return offsets_.size() - 1; }
  std::size_t bytes() const { return chars_.size(); }
  std::string_view operator[](std::size_t i) const {
    return {chars_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
  }

  void reserve(std::size_t count, std::size_t bytes) {
    offsets_.reserve(count + 1);
    chars_.reserve(bytes);
  }
  void shrink() { chars_.shrink(); }

  /// All of them, end to end, and where each starts and ends in that.
  std::string_view all() const { return {chars_.data(), chars_.size()}; }
  std::span<const std::size_t> offsets() const { return offsets_; }
  std::span<const std::size_t> ends() const { return offsets().subspan(1); }
  std::span<char> editable() { return chars_; }

  void add(std::string_view text) {
    append(text);
    end();
  }
  void addAll(const Texts& more) {
    offsets_.generate(more.size(), [ends = more.ends().data(), start = bytes()](std::size_t i) {
      return start + ends[i];
    });
    append(more.all());
  }

  /// A text can also be written piece by piece, and then ended.
  void append(std::string_view piece) { chars_.append(piece); }
  void end() { offsets_.emplace(chars_.size()); }

  /// `write` is given room for `most` characters, and returns the end of those that it wrote.
  template <typename Write>
  void append(std::size_t most, const Write& write) {
    chars_.reserve(chars_.size() + most);
    chars_.resize(static_cast<std::size_t>(write(chars_.end()) - chars_.begin()));
  }

  /// Copies a piece of memory that can be read up to `limit`, and returns the end of the copy. To
  /// be fast for short pieces, it may write `kSlack` characters.
  static constexpr std::size_t kSlack = 32;
  static char* copy(std::string_view piece, const char* limit, char* out) {
    if (piece.size() > kSlack || limit - piece.data() < std::ptrdiff_t{kSlack})
      return std::ranges::copy(piece, out).out;
    return static_cast<char*>(std::memcpy(out, piece.data(), kSlack)) + piece.size();
  }
  void append(std::string_view piece, const char* limit) {
    append(std::max(kSlack, piece.size()), [&](char* room) { return copy(piece, limit, room); });
  }
  void add(std::string_view text, const char* limit) {
    append(text, limit);
    end();
  }
  const char* limit() const { return chars_.end(); }

  static auto fields(auto& self) { return std::tie(self.offsets_, self.chars_); }

 private:
  Buffer<std::size_t> offsets_;
  Buffer<char> chars_;
};

}  // namespace iskra
