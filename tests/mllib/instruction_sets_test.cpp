#include <hwy/detect_targets.h>

#include <nlohmann/json.hpp>

#include "iskra/detail/base/simd.hpp"
#include "mllib/tables.hpp"

namespace iskra::test {
namespace {
using namespace ml;

// Better instruction sets have lower bits.
constexpr std::int64_t kUpToAvx2 = ~(HWY_AVX2 - 1);
constexpr std::int64_t kBelowAvx2 = ~(2 * HWY_AVX2 - 1);

class InstructionSets : public testing::Test {
 protected:
  void SetUp() override {
    if ((own_ & HWY_AVX2) == 0) GTEST_SKIP() << "this processor has no choice of them";
  }
  void TearDown() override { simd::restrictTargets(own_); }

  const std::int64_t own_ = simd::supportedTargets();
};

std::vector<std::string> models() {
  std::vector<std::string> states;
  const auto add = [&](const auto& learner, int classes) {
    Json state;
    Pipeline({StandardScaler({.inputCol = "features", .outputCol = "scaled"}), learner})
        .fit(pointTable(sc(), 5003, classes))
        .saveState(state);
    states.push_back(state.dump());
  };
  add(LinearRegression(), 0);
  add(LinearRegression({.weightCol = "weight", .regParam = 0.1, .elasticNetParam = 0.5}), 0);
  add(LogisticRegression(), 2);
  add(LogisticRegression({.weightCol = "weight"}), 3);
  add(GBTClassifier({.boosting = "newton", .maxIter = 3}), 3);
  add(GBTRegressor({.maxIter = 3}), 0);
  return states;
}

TEST_F(InstructionSets, ARestrictionReachesTheKernelsAndLasts) {
  const std::vector<std::string> fused = models();
  simd::restrictTargets(kBelowAvx2);
  const Context started(Communicator::world(), {});
  EXPECT_EQ(simd::width(), simd::Width::kBase);
  EXPECT_NE(models()[0], fused[0]) << "without fused multiply-add, the last bits differ";
}

TEST_F(InstructionSets, Avx2AndAvx512GiveTheSameModelsInAnyMix) {
  const std::vector<std::string> expected = models();
  simd::restrictTargets(kUpToAvx2);
  EXPECT_EQ(models(), expected);
  simd::restrictTargets(sc().rank() % 2 == 0 ? own_ : kUpToAvx2);
  EXPECT_EQ(models(), expected);
}

TEST_F(InstructionSets, AllRanksFollowOneWithoutAvx2) {
  simd::restrictTargets(kBelowAvx2);
  const std::vector<std::string> expected = models();
  simd::restrictTargets(sc().isRoot() ? kBelowAvx2 : own_);
  const Context started(Communicator::world(), {});
  EXPECT_EQ(models(), expected);
}

TEST_F(InstructionSets, AllGiveTheSameSums) {
  const auto figures = [] {
    const StatCounter stats =
        sc().range(20'011)
            .map([](std::int64_t i) { return 1e6 / static_cast<double>(i + 1); })
            .stats();
    return std::array{stats.sum(), stats.mean(), stats.variance()};
  };
  const std::array expected = figures();
  for (const std::int64_t targets : {kUpToAvx2, kBelowAvx2}) {
    simd::restrictTargets(targets);
    EXPECT_EQ(figures(), expected);
  }
}

}  // namespace
}  // namespace iskra::test
