#include "iskra/store/store.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <limits>

#include "iskra/base/error.hpp"

namespace iskra {

Lease& Lease::operator=(Lease&& other) noexcept {
  std::swap(store_, other.store_);
  std::swap(size_, other.size_);
  std::swap(fileOffset_, other.fileOffset_);
  return *this;
}

Lease::~Lease() {
  if (store_ == nullptr || size_ == 0) return;
  if (fileOffset_) {
    store_->scratchSpace_.give(*fileOffset_, size_);
  } else {
    store_->stored_ -= size_;
  }
}

ByteView Block::read(std::size_t offset, std::size_t size, Bytes& scratch) const {
  if (!lease_.fileOffset_) return {bytes_.data() + offset, size};
  scratch.clear();
  scratch.resize(size);
  lease_.store_->scratch_->read(*lease_.fileOffset_ + offset, scratch);
  return scratch;
}

void Block::prefetch(std::size_t offset, std::size_t size) const {
  constexpr std::size_t kMostBytes = 1024;
  const std::size_t end = std::min(bytes_.size(), offset + std::min(size, kMostBytes));
  for (; offset < end; offset += pool::kAlignment) __builtin_prefetch(bytes_.data() + offset);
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
  const bool fits = stored_ + bytes <= budget_ / 3 * 2;
  Lease lease;
  if (fits) {
    lease.store_ = this;
    lease.size_ = bytes;
    stored_ += bytes;
  }
  // What is stored may live outside the pool, as strings do, while the pool keeps old pages.
  if (stored_ + pool::idleBytes() > resultLimit() / 8 * 7) pool::trim();
  return lease;
}

Block Store::keep(Bytes bytes) {
  Block block;
  block.lease_ = tryReserve(bytes.size());
  if (!block.lease_) return spill(bytes);
  block.bytes_ = std::move(bytes);
  return block;
}

Block Store::spill(ByteView bytes) {
  if (!scratch_) scratch_.emplace(File::scratch(scratchFolder_));
  Block block;
  const std::size_t offset = scratchSpace_.take(bytes.size()).value();
  block.lease_.store_ = this;
  block.lease_.size_ = bytes.size();
  block.lease_.fileOffset_ = offset;
  scratch_->write(offset, bytes);
  spilled_ += bytes.size();
  return block;
}

std::size_t availableMemory() {
  auto least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Each line is "id:controllers:path". A limit on any enclosing group applies too.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const char* const setting = unified ? "/memory.max" : "/memory.limit_in_bytes";
    for (std::filesystem::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      std::size_t limit = 0;
      if (std::ifstream(root + group.string() + setting) >> limit) least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace iskra
