#include <array>

#include "iskra/detail/rdd/shuffle.hpp"

// A piece is its buckets' bytes, then an `Entry` for each of them, then a `Footer`.
namespace iskra::detail {
namespace {

struct Entry {
  std::uint64_t bucket;
  std::uint64_t rows;
  std::uint64_t bytes;
};

struct Footer {
  std::uint64_t entries;
  std::int64_t source;
};

constexpr std::size_t kPagesPerSlab = 64;

std::size_t bytesBetweenFlushes(const Store& store) {
  return std::clamp(store.budget() / 16, std::size_t{256} << 10, std::size_t{8} << 20);
}

// An odd number of cache lines, so that the lanes' cursors spread over all cache sets.
std::size_t pageBytesFor(std::size_t total, std::size_t buckets) {
  const std::size_t lines = std::clamp<std::size_t>(total / buckets / 4 / pool::kAlignment, 1, 32);
  return (lines | 1) * pool::kAlignment;
}

}  // namespace

void Scatter::Lane::overflow(ByteView bytes) {
  for (;;) {
    const std::size_t count = std::min(bytes.size(), unused());
    cursor_ = std::copy_n(bytes.data(), count, cursor_);
    bytes = bytes.subspan(count);
    if (bytes.empty()) return;
    cursor_ = owner_->newPage();
    end_ = cursor_ + owner_->pageBytes_;
    owner_->pages_[static_cast<std::size_t>(this - owner_->lanes_.data())].push_back(cursor_);
  }
}

void Scatter::Lane::reset() {
  cursor_ = end_ = nullptr;
  rows = 0;
}

Scatter::Scatter(const Store& store, std::size_t buckets, Routes routes, Sink sink)
    : pages_(buckets),
      routes_(std::move(routes)),
      sink_(sink),
      pageBytes_(pageBytesFor(bytesBetweenFlushes(store), buckets)),
      pageLimit_(bytesBetweenFlushes(store) / pageBytes_ + buckets / 2) {
  lanes_.reserve(buckets);
  while (lanes_.size() < buckets) lanes_.emplace_back(this);
}

std::byte* Scatter::newPage() {
  const std::size_t page = pagesUsed_++;
  if (page / kPagesPerSlab == slabs_.size()) slabs_.emplace_back(kPagesPerSlab * pageBytes_);
  const auto start = [&](std::size_t index) {
    return slabs_[index / kPagesPerSlab].data() + index % kPagesPerSlab * pageBytes_;
  };
  // A lane fetches only what lies ahead of it in its own page.
  constexpr std::size_t kAhead = 4;
  if ((page + kAhead) / kPagesPerSlab < slabs_.size()) {
    __builtin_prefetch(start(page + kAhead), 1);
    __builtin_prefetch(start(page + kAhead) + pool::kAlignment, 1);
  }
  return start(page);
}

// A piece is ordered by its first source, so it must not span another rank's partition.
void Scatter::beginSource(int partition) {
  if (partition != lastSource_ + 1) {
    flush();
    firstSource_ = partition;
  }
  lastSource_ = partition;
}

std::size_t Scatter::bytesIn(std::size_t bucket) const {
  return pages_[bucket].size() * pageBytes_ - lanes_[bucket].unused();
}

Bytes Scatter::pack(std::span<const std::uint32_t> buckets) const {
  std::vector<Entry> entries;
  std::size_t payload = 0;
  for (const std::uint32_t bucket : buckets) {
    if (lanes_[bucket].rows == 0) continue;
    entries.push_back({bucket, lanes_[bucket].rows, bytesIn(bucket)});
    payload += entries.back().bytes;
  }
  Bytes piece;
  if (entries.empty()) return piece;
  const std::array footer{Footer{entries.size(), firstSource_}};
  piece.reserve(payload + std::span(entries).size_bytes() + sizeof footer);
  for (const Entry& entry : entries) {
    std::size_t left = entry.bytes;
    for (const std::byte* page : pages_[entry.bucket]) {
      piece.append({page, std::min(left, pageBytes_)});
      left -= pageBytes_;
    }
  }
  piece.append(std::as_bytes(std::span(entries)));
  piece.append(std::as_bytes(std::span(footer)));
  return piece;
}

void Scatter::flush() {
  for (std::size_t destination = 0; destination < routes_.size(); ++destination) {
    Bytes piece = pack(routes_[destination]);
    if (!piece.empty()) sink_(destination, std::move(piece));
  }
  for (Lane& lane : lanes_) lane.reset();
  for (auto& pages : pages_) pages.clear();
  pagesUsed_ = 0;
}

void Buckets::addPiece(Bytes piece) {
  Footer footer{};
  Reader(ByteView(piece).last(sizeof footer)).read(&footer, sizeof footer);
  std::vector<Entry> entries(footer.entries);
  const std::size_t indexBytes = std::span(entries).size_bytes();
  Reader(ByteView(piece).last(indexBytes + sizeof footer)).read(entries.data(), indexBytes);

  const Block& block = blocks_.emplace_back(store_.keep(std::move(piece)));
  std::size_t offset = 0;
  for (const Entry& entry : entries) {
    Bucket& bucket = buckets_[entry.bucket];
    bucket.slices.push_back(
        {&block, offset, entry.bytes, entry.rows, static_cast<int>(footer.source)});
    bucket.rows += entry.rows;
    bucket.bytes += entry.bytes;
    offset += entry.bytes;
  }
}

void Buckets::spill() {
  for (Block& block : blocks_) block.spill();
}

void Buckets::sortBySource() {
  for (Bucket& bucket : buckets_)
    std::ranges::stable_sort(bucket.slices, {}, &Bucket::Slice::source);
}

Stream<EncodedRows> Bucket::runs() const {
  Bytes scratch;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    if (i + 1 < slices.size())
      slices[i + 1].block->prefetch(slices[i + 1].offset, slices[i + 1].bytes);
    const Slice& slice = slices[i];
    const EncodedRows run{slice.block->read(slice.offset, slice.bytes, scratch), slice.rows};
    co_yield Batch<EncodedRows>({&run, 1});
  }
}

}  // namespace iskra::detail
