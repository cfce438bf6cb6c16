#pragma once

#include <cstddef>

/// The process's memory for buffers. Touching a fresh page costs more than most work done on it,
/// so large blocks come from huge pages and are reused. Any thread may release a block.
namespace iskra::pool {

inline constexpr std::size_t kAlignment = 64;

/// A block is a whole number of cache lines, so a vector loop may run on to the end of the last.
void* allocate(std::size_t bytes);
void release(void* block, std::size_t bytes) noexcept;

/// Releases the end of a block, and returns whether it could.
bool shrink(void* block, std::size_t bytes, std::size_t keptBytes) noexcept;

/// Memory in blocks that are in use, but for the smallest.
std::size_t usedBytes();

/// Memory that this thread could reuse, and that is still resident.
std::size_t idleBytes();

/// Hands the idle memory back to the operating system.
void trim();

}  // namespace iskra::pool
