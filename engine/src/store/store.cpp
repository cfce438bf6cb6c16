#include "iskra/detail/store/store.hpp"

#include <limits>

#include "iskra/base/error.hpp"

namespace iskra {

Lease& Lease::operator=(Lease&& other) noexcept {
  std::swap(store_, other.store_);
  std::swap(use_, other.use_);
  std::swap(size_, other.size_);
  std::swap(fileOffset_, other.fileOffset_);
  return *this;
}

Lease::~Lease() {
  if (store_ != nullptr && size_ > 0) store_->release(*this);
}

ByteView Block::read(std::size_t offset, std::size_t size, Bytes& scratch) const {
  if (lease_.use_ != Lease::Use::kOnDisk) return {bytes_.data() + offset, size};
  scratch.clear();
  scratch.resize(size);
  lease_.store_->scratch_->read(lease_.fileOffset_ + offset, scratch);
  return scratch;
}

void Block::prefetch(std::size_t offset, std::size_t size) const {
  constexpr std::size_t kMostBytes = 1024;
  const std::size_t end = std::min(bytes_.size(), offset + std::min(size, kMostBytes));
  for (; offset < end; offset += pool::kAlignment) __builtin_prefetch(bytes_.data() + offset);
}

void Block::spill() {
  if (!bytes_.empty()) *this = lease_.store_->spill(bytes_);
}

Spillable::Spillable(Store& store) : store_(store) {
  const std::scoped_lock lock(store_.mutex_);
  entry_ = store_.spillables_.insert(store_.spillables_.end(), this);
}

Spillable::~Spillable() {
  const std::scoped_lock lock(store_.mutex_);
  store_.spillables_.erase(entry_);
}

Store::Store(std::size_t budget, std::string scratchFolder)
    : budget_(budget), scratchFolder_(std::move(scratchFolder)) {
  scratchSpace_.give(0, std::numeric_limits<std::size_t>::max());
}

void Store::failToFit(std::string_view what, std::size_t limit, std::string_view advice) {
  fail("{} does not fit in memory: it needs more than {} on one rank; {}, or raise ISKRA_MEMORY",
       what, formatBytes(limit), advice);
}

Lease Store::tryReserve(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  trimPool();
  // The pool knows the buffers that have no lease, such as hash tables and the program's own rows.
  const std::size_t used = std::max(stored_ + claimed_, pool::usedBytes());
  if (stored_ + bytes > budget_ / 3 * 2 || used + bytes > resultLimit()) return {};
  stored_ += bytes;
  return {*this, Lease::Use::kStored, bytes};
}

// The oldest data goes first: it is the least likely to be read again.
Lease Store::claim(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  claimed_ += bytes;
  Lease lease(*this, Lease::Use::kWorking, bytes);
  for (Spillable* data : spillables_) {
    if (stored_ + claimed_ <= resultLimit()) break;
    data->spill();
  }
  trimPool();
  return lease;
}

// What is leased may live outside the pool, as strings do, while the pool keeps old pages.
void Store::trimPool() const {
  constexpr std::size_t kWorthwhile = std::size_t{1} << 20;
  const std::size_t idle = pool::idleBytes();
  if (idle > kWorthwhile && stored_ + claimed_ + idle > resultLimit() / 8 * 7) pool::trim();
}

void Store::release(const Lease& lease) {
  const std::scoped_lock lock(mutex_);
  switch (lease.use_) {
    case Lease::Use::kStored: stored_ -= lease.size_; break;
    case Lease::Use::kWorking: claimed_ -= lease.size_; break;
    case Lease::Use::kOnDisk: scratchSpace_.give(lease.fileOffset_, lease.size_); break;
  }
}

Block Store::keep(Bytes bytes) {
  Block block;
  block.lease_ = tryReserve(bytes.size());
  if (!block.lease_) return spill(bytes);
  block.bytes_ = std::move(bytes);
  return block;
}

Block Store::spill(ByteView bytes) {
  const std::scoped_lock lock(mutex_);
  if (!scratch_) scratch_.emplace(File::scratch(scratchFolder_));
  Block block;
  const std::size_t offset = scratchSpace_.take(bytes.size()).value();
  block.lease_ = {*this, Lease::Use::kOnDisk, bytes.size(), offset};
  scratch_->write(offset, bytes);
  spilled_ += bytes.size();
  return block;
}

}  // namespace iskra
