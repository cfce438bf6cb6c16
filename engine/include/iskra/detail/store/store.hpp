#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "iskra/base/buffer.hpp"
#include "iskra/detail/base/range_allocator.hpp"
#include "iskra/detail/store/file.hpp"

namespace iskra {

class Store;

/// A claim on a store's memory, or on a range of its scratch file, until it is destroyed.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept { *this = std::move(other); }
  Lease& operator=(Lease&& other) noexcept;
  ~Lease();

  explicit operator bool() const { return store_ != nullptr; }

 private:
  friend class Store;
  friend class Block;

  enum class Use { kStored, kWorking, kOnDisk };

  Lease(Store& store, Use use, std::size_t size, std::size_t fileOffset = 0)
      : store_(&store), use_(use), size_(size), fileOffset_(fileOffset) {}

  Store* store_ = nullptr;
  Use use_ = Use::kStored;
  std::size_t size_ = 0;
  std::size_t fileOffset_ = 0;
};

/// Bytes kept in memory or, past the budget, on disk.
class Block {
 public:
  std::size_t size() const { return lease_.size_; }

  /// The view is valid while this block lives and `scratch` is left alone.
  ByteView read(std::size_t offset, std::size_t size, Bytes& scratch) const;

  /// Starts loading the beginning of a range into cache, if the block is in memory.
  void prefetch(std::size_t offset, std::size_t size) const;

  /// Moves the bytes to disk, unless they are there.
  void spill();

 private:
  friend class Store;

  Lease lease_;
  Bytes bytes_;
};

/// Stored data that can make way for other work. It is asked between tasks, when nothing reads it.
class Spillable {
 public:
  explicit Spillable(Store& store);
  Spillable(const Spillable&) = delete;

  /// Moves what it has in memory to disk.
  virtual void spill() = 0;

 protected:
  ~Spillable();

  Store& store_;

 private:
  std::list<Spillable*>::iterator entry_;
};

/// The one account of a rank's memory, and the scratch file behind it. Stored data may fill two
/// thirds of the budget, first come first served, which suits data that is scanned in order. It
/// gets less where buffers in use or claims take more than the other third. Thread-safe.
class Store {
 public:
  /// However small the budget, one result or group may take this much.
  static constexpr std::size_t kSmallestLimit = std::size_t{16} << 20;

  Store(std::size_t budget, std::string scratchFolder);
  Store(const Store&) = delete;

  std::size_t budget() const { return budget_; }
  std::size_t spilledBytes() const { return spilled_; }

  /// The most that a gathered result may take.
  std::size_t resultLimit() const { return std::max(budget_, kSmallestLimit); }
  /// The most that a hash table or group may take.
  std::size_t workingLimit() const { return std::max(budget_ / 2, kSmallestLimit); }

  /// Throws an `Error` saying that `what` needs more than `limit`.
  [[noreturn]] static void failToFit(std::string_view what, std::size_t limit,
                                     std::string_view advice);

  /// Claims memory for stored data. The lease is empty if there is no room.
  Lease tryReserve(std::size_t bytes);
  /// Claims memory for work that cannot spill, and spills stored data to make room for it. Call it
  /// between tasks.
  Lease claim(std::size_t bytes);

  Block keep(Bytes bytes);
  Block spill(ByteView bytes);

 private:
  friend class Lease;
  friend class Block;
  friend class Spillable;

  void release(const Lease& lease);
  void trimPool() const;

  std::size_t budget_;
  std::string scratchFolder_;
  std::atomic<std::size_t> spilled_ = 0;
  /// Guards the rest. Data that spills for a claim comes back for it.
  std::recursive_mutex mutex_;
  std::size_t stored_ = 0;
  std::size_t claimed_ = 0;
  std::list<Spillable*> spillables_;
  std::optional<File> scratch_;
  RangeAllocator scratchSpace_;
};

}  // namespace iskra
