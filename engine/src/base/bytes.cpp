#include "iskra/base/bytes.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "iskra/base/error.hpp"

namespace iskra {

void BufferWriter::overflow(ByteView bytes) {
  constexpr std::size_t kFirstCapacity = 128;
  bytes_.truncate(size());
  bytes_.reserve(kFirstCapacity);
  bytes_.append(bytes);
  cursor_ = bytes_.end();
  bytes_.resize(bytes_.capacity());
  end_ = bytes_.end();
}

void Reader::failTruncated() {
  fail("a value was read past the end of its bytes; check that its type loads what it saves");
}

std::uint64_t hashBytes(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace iskra
