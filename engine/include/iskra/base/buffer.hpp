#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "iskra/detail/base/pool.hpp"

namespace iskra {

/// A growable, aligned array in pooled memory. Unlike `std::vector` it leaves new numbers
/// uninitialised, holds real `bool`s, and can append without a capacity check.
template <typename T>
class Buffer {
 public:
  using value_type = T;

  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, const T& value) { assign(size, value); }
  Buffer(const Buffer& other) { append(other); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    clear();
    pool::release(begin_, capacity() * kItemBytes);
  }

  T* data() { return begin_; }
  T* begin() { return begin_; }
  T* end() { return end_; }
  const T* data() const { return begin_; }
  const T* begin() const { return begin_; }
  const T* end() const { return end_; }
  T& operator[](std::size_t i) { return begin_[i]; }
  const T& operator[](std::size_t i) const { return begin_[i]; }
  T& back() { return end_[-1]; }
  const T& back() const { return end_[-1]; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - begin_); }
  bool empty() const { return begin_ == end_; }

  void clear() { truncate(0); }

  void truncate(std::size_t size) {
    std::destroy(begin_ + size, end_);
    end_ = begin_ + size;
  }

  void reserve(std::size_t count) {
    if (count > capacity()) reallocate(std::max(count, 2 * capacity()));
  }

  /// Gives back the room that is not in use.
  void shrink() {
    if (pool::shrink(begin_, capacity() * kItemBytes, size() * kItemBytes)) {
      limit_ = end_;
    } else if (end_ != limit_) {
      reallocate(size());
    }
  }

  void resize(std::size_t count) {
    if (count <= size()) return truncate(count);
    reserve(count);
    std::uninitialized_default_construct(end_, begin_ + count);
    end_ = begin_ + count;
  }

  void assign(std::size_t count, const T& value) {
    clear();
    reserve(count);
    end_ = std::uninitialized_fill_n(begin_, count, value);
  }

  /// The arguments must not refer to this buffer's own elements.
  template <typename... Args>
  T& emplace(Args&&... args) {
    if (end_ == limit_) [[unlikely]] {
      reserve(size() + 1);
    }
    ::new (static_cast<void*>(end_)) T(std::forward<Args>(args)...);
    return *end_++;
  }

  void append(std::span<const T> items) {
    reserve(size() + items.size());
    // A pair of numbers is not trivially copyable, only for the sake of its assignment.
    if constexpr (std::is_trivially_copy_constructible_v<T> &&
                  std::is_trivially_destructible_v<T>) {
      if (!items.empty())
        std::memcpy(static_cast<void*>(end_), std::as_bytes(items).data(), items.size_bytes());
      end_ += items.size();
    } else {
      end_ = std::uninitialized_copy(items.begin(), items.end(), end_);
    }
  }

  /// Appends `make(0)` to `make(count - 1)` in a loop that the compiler can vectorise.
  template <typename Make>
  void generate(std::size_t count, const Make& make) {
    reserve(size() + count);
    if constexpr (std::is_trivially_destructible_v<T>) {
      T* const out = end_;
      for (std::size_t i = 0; i < count; ++i) ::new (static_cast<void*>(out + i)) T(make(i));
      end_ += count;
    } else {
      for (std::size_t i = 0; i < count; ++i, ++end_) ::new (static_cast<void*>(end_)) T(make(i));
    }
  }

 private:
  static constexpr std::size_t kItemBytes =
      sizeof(T);  // NOLINT(*-sizeof-expression): may be a pointer.

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  [[gnu::noinline]] void reallocate(std::size_t count) {
    static_assert(alignof(T) <= pool::kAlignment);
    Buffer larger;
    larger.begin_ = larger.end_ = static_cast<T*>(pool::allocate(count * kItemBytes));
    larger.limit_ = larger.begin_ + count;
    larger.end_ = std::uninitialized_move(begin_, end_, larger.begin_);
    swap(larger);
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

using Bytes = Buffer<std::byte>;
using ByteView = std::span<const std::byte>;

}  // namespace iskra
