#pragma once

namespace iskra {

/// Flushes `std::cout` and `stdout`. Throws `Error` if anything printed to either has been lost,
/// now or earlier.
void flushStandardOutput();

}  // namespace iskra
