#pragma once

#include <cstddef>

namespace iskra {

enum class Compression { kNone, kGzip, kZstd };

namespace io {
/// The compressed bytes that are read or written at a time.
inline constexpr std::size_t kCompressedChunk = std::size_t{256} << 10;
}  // namespace io

}  // namespace iskra
