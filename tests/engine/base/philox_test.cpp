#include "../../../engine/src/base/philox.hpp"

#include <gmock/gmock.h>

#include "iskra/base/random.hpp"

namespace iskra {
namespace {
using testing::ElementsAre;

// The known-answer vectors that Philox's authors publish.
TEST(Philox, GivesThePublishedValues) {
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};
  EXPECT_THAT(philox({0, 0}, 0), ElementsAre(0xca00a0459843d731U, 0x66c24222c9a845b5U));
  EXPECT_THAT(philox({kOnes, kOnes}, kOnes), ElementsAre(0x65b021d60cd8310fU, 0x4d02f3222f86df20U));
  EXPECT_THAT(philox({0x243f6a8885a308d3, 0x13198a2e03707344}, 0xa4093822299f31d0),
              ElementsAre(0x0a5e742c2997341cU, 0xb0f883d38000de5dU));
}

TEST(Philox, ServesTwoRowsWithEachBlock) {
  RowRandom random(0, 0);
  EXPECT_EQ(random.next(), static_cast<double>(0xca00a0459843d731U >> 11) * 0x1p-53);
  EXPECT_EQ(random.next(), static_cast<double>(0x66c24222c9a845b5U >> 11) * 0x1p-53);
}

}  // namespace
}  // namespace iskra
