#include "iskra/detail/base/pool.hpp"

#include <gtest/gtest.h>

#include "iskra/base/buffer.hpp"

namespace iskra {
namespace {

TEST(Pool, BuffersThatShrinkDoNotMakeItGrow) {
  for (const std::size_t bytes : {std::size_t{100} << 10, std::size_t{1} << 20}) {
    pool::trim();
    for (int round = 0; round < 500; ++round) {
      Buffer<char> buffer(bytes);
      buffer.truncate(2000);
      buffer.shrink();
    }
    EXPECT_LE(pool::idleBytes(), 2 * bytes);
  }
}

}  // namespace
}  // namespace iskra
