#pragma once

#include <coroutine>
#include <cstdint>
#include <exception>

#include "iskra/base/codec.hpp"

namespace iskra {

/// A batch is small enough to stay in cache, and large enough to hide the cost of passing it on.
inline constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
template <typename T>
inline constexpr std::size_t kBatchRows = std::clamp<std::size_t>(kBatchBytes / sizeof(T), 1, 2048);

/// Consecutive elements of a partition, valid until the stream's next batch. Where batches begin
/// and end may differ from run to run, so no result may depend on it.
template <typename T>
class Batch : public std::span<const T> {
 public:
  Batch() = default;
  /// `disposable` says that the producer no longer needs the elements.
  explicit Batch(std::span<const T> rows, bool disposable = false)
      : std::span<const T>(rows), disposable_(disposable) {}

  explicit operator bool() const { return !this->empty(); }
  bool disposable() const { return disposable_; }

  /// Element `i`, moved out if that is allowed and copied if not.
  T take(std::size_t i) const {
    const T& row = (*this)[i];
    if (!std::is_trivially_destructible_v<T> && disposable_) return std::move(const_cast<T&>(row));
    return row;
  }

  /// At most `count` elements from `start` on.
  Batch slice(std::size_t start, std::size_t count = kBatchRows<T>) const {
    return Batch(this->subspan(start, std::min(count, this->size() - start)), disposable_);
  }

 private:
  bool disposable_ = false;
};

namespace detail {

struct StreamState {
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  void return_void() const noexcept {}
  void unhandled_exception() noexcept { error = std::current_exception(); }

  const void* rows = nullptr;
  std::size_t size = 0;
  bool disposable = false;
  std::exception_ptr error;
};

}  // namespace detail

/// A stream whose element type is known only to its producer and its consumer.
class AnyStream {
 public:
  AnyStream() = default;
  AnyStream(AnyStream&& other) noexcept
      : coroutine_(std::exchange(other.coroutine_, {})),
        state_(other.state_),
        counter_(other.counter_) {}
  ~AnyStream() {
    if (coroutine_) destroy();
  }

  /// Moves to the next batch that is not empty, and returns its size, or 0 at the end.
  std::size_t advance();

  /// Adds the size of every batch from now on to `counter`.
  void countInto(std::int64_t& counter) { counter_ = &counter; }

 protected:
  std::coroutine_handle<> coroutine_;
  detail::StreamState* state_ = nullptr;
  std::int64_t* counter_ = nullptr;

 private:
  void destroy();
};

/// A partition, computed a batch at a time. Write one as a coroutine that `co_yield`s batches.
template <typename T>
class Stream : public AnyStream {
 public:
  using value_type = T;

  struct promise_type : detail::StreamState {
    Stream get_return_object() {
      Stream stream;
      stream.coroutine_ = std::coroutine_handle<promise_type>::from_promise(*this);
      stream.state_ = this;
      return stream;
    }
    std::suspend_always yield_value(const Batch<T>& batch) noexcept {
      rows = batch.data();
      size = batch.size();
      disposable = batch.disposable();
      return {};
    }
  };

  Stream() = default;
  explicit Stream(AnyStream stream) : AnyStream(std::move(stream)) {}

  /// The next batch, which is empty only at the end.
  Batch<T> next() {
    const std::size_t size = advance();
    if (size == 0) return {};
    return Batch<T>({static_cast<const T*>(state_->rows), size}, state_->disposable);
  }

  /// Iterates over single elements, once.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::input_iterator_tag;
    using pointer = const T*;
    using reference = const T&;

    Iterator() = default;
    explicit Iterator(Stream* stream) : stream_(stream) { load(); }
    const T& operator*() const { return *row_; }
    const T* operator->() const { return row_; }
    Iterator& operator++() {
      if (++row_ == end_) load();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(const Iterator& other) const { return row_ == other.row_; }

   private:
    void load() {
      const Batch<T> batch = stream_->next();
      row_ = batch.data();
      end_ = row_ + batch.size();
    }

    Stream* stream_ = nullptr;
    const T* row_ = nullptr;
    const T* end_ = nullptr;
  };

  Iterator begin() { return Iterator(this); }
  Iterator end() { return {}; }
};

/// Collects elements until they make a batch, by count or by size.
template <typename T>
class BatchBuilder {
 public:
  template <typename... Args>
  void emplace(Args&&... args) {
    [[maybe_unused]] const T& row = rows_.emplace(std::forward<Args>(args)...);
    if constexpr (kOwnsMemory) meter_.add(row);
  }

  /// Appends `make()`, which is built where it stays: moving a short string costs a call.
  template <typename Make>
  void construct(const Make& make) {
    rows_.generate(1, [&make](std::size_t) -> decltype(auto) { return make(); });
    if constexpr (kOwnsMemory) meter_.add(rows_.back());
  }

  /// Appends `make(0)`, `make(1)` and so on, until there are `count` or the batch is full.
  /// Returns how many it made.
  template <typename Make>
  std::size_t generate(std::size_t count, const Make& make) {
    if constexpr (kOwnsMemory) {
      std::size_t made = 0;
      for (; made < count && !full(); ++made)
        construct([&]() -> decltype(auto) { return make(made); });
      return made;
    } else {
      count = std::min(count, kBatchRows<T> - rows_.size());
      rows_.generate(count, make);
      return count;
    }
  }

  bool full() const {
    return rows_.size() >= kBatchRows<T> || (kOwnsMemory && meter_.bytes() >= kBatchBytes);
  }
  std::size_t bytes() const { return kOwnsMemory ? meter_.bytes() : rows_.size() * sizeof(T); }
  Batch<T> batch() const { return Batch<T>(rows_, true); }

  void clear() {
    rows_.clear();
    meter_ = {};
  }

 private:
  static constexpr bool kOwnsMemory = !std::is_trivially_destructible_v<T>;

  Buffer<T> rows_;
  Meter<T> meter_;
};

/// Streams elements that are already in memory and outlive the stream.
template <typename T>
Stream<T> streamOf(Batch<T> all) {
  for (std::size_t start = 0; start < all.size(); start += kBatchRows<T>) co_yield all.slice(start);
}

/// Streams `make(0)` to `make(count - 1)`.
template <typename T, typename Make>
Stream<T> generateRows(std::size_t count, Make make) {
  BatchBuilder<T> out;
  for (std::size_t done = 0; done < count; out.clear()) {
    done += out.generate(count - done, [&make, done](std::size_t i) { return make(done + i); });
    co_yield out.batch();
  }
}

/// Appends the rest of a stream to a `std::vector`.
template <typename T>
std::vector<T> drain(Stream<T> stream) {
  std::vector<T> rows;
  while (const Batch<T> batch = stream.next()) {
    for (std::size_t i = 0; i < batch.size(); ++i) rows.push_back(batch.take(i));
  }
  return rows;
}

/// A run of elements as their `Codec` wrote them.
struct EncodedRows {
  ByteView bytes;
  std::size_t rows = 0;
};

namespace detail {

// The slots are reused from batch to batch, and so is the capacity of strings in them.
template <typename T>
Batch<T> decodeBatch(Reader& in, std::size_t& rowsLeft, Buffer<T>& slots) {
  const std::size_t most = std::min(rowsLeft, kBatchRows<T>);
  if (slots.size() < most) slots.resize(most);
  const std::size_t start = in.remaining();
  std::size_t count = 0;
  for (; count < most && start - in.remaining() < kBatchBytes; ++count) {
    decodeInto(in, slots[count]);
  }
  // Each slot would otherwise keep the largest value that it ever held.
  if (start - in.remaining() >= kBatchBytes) slots.truncate(count);
  rowsLeft -= count;
  return Batch<T>({slots.data(), count}, true);
}

}  // namespace detail

/// The bytes of each run must be aligned for `T`.
template <typename T>
Stream<T> decodeRows(Stream<EncodedRows> runs) {
  Buffer<T> slots;
  for (const EncodedRows& run : runs) {
    if constexpr (Codec<T>::kRaw) {
      const Batch<T> all({reinterpret_cast<const T*>(run.bytes.data()), run.rows});
      for (std::size_t start = 0; start < run.rows; start += kBatchRows<T>) {
        co_yield all.slice(start);
      }
    } else {
      Reader in(run.bytes);
      for (std::size_t left = run.rows; left > 0;) co_yield detail::decodeBatch(in, left, slots);
    }
  }
}

}  // namespace iskra
