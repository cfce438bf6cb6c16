#include <thread>

#include "mllib/tables.hpp"

namespace iskra::test {
namespace {
using namespace ml;

std::vector<Value> inputOf(int i) {
  return {fmt::format("shop {}", i % 7), i % 11 == 0 ? Value() : Value(i % 13 * 0.5), i % 5 * 1.5};
}

TEST(Threads, ScoreAsOneDoes) {
  constexpr int kRows = 300;
  Rows rows;
  for (int i = 0; i < kRows; ++i) {
    const std::vector<Value> input = inputOf(i);
    rows.push_back({input[0], input[1], input[2], (i % 7 + i % 5) % 2 * 1.0});
  }
  const DataFrame table = createDataFrame(sc(), rows, {"shop", "a", "b", "label"});
  const Schema input = table.drop("label").schema();
  const TempFolder folder;
  for (const AnyStage& learner : std::vector<AnyStage>{
           LogisticRegression(), LinearRegression(), RandomForestClassifier({.numTrees = 5}),
           GBTClassifier({.boosting = "newton", .maxIter = 5})}) {
    const PipelineModel model =
        Pipeline({StringIndexer({.inputCol = "shop", .outputCol = "index"}),
                  OneHotEncoder({.inputCol = "index", .outputCol = "hot"}),
                  Imputer({.inputCol = "a", .outputCol = "filled"}),
                  VectorAssembler({.inputCols = {"hot", "filled", "b"}, .outputCol = "raw"}),
                  StandardScaler({.inputCol = "raw", .outputCol = "features"}), learner})
            .fit(table);
    model.save(sc(), folder / "model.json");
    const auto scoreAll = [](const RowScorer& scorer) {
      Rows scored;
      for (int i = 0; i < kRows; ++i) scored.push_back(scorer.score(inputOf(i)).value());
      return scored;
    };
    const RowScorer shared(model, input);
    std::array<Rows, 6> results;
    {
      std::vector<std::jthread> threads;
      for (std::size_t i = 0; i < results.size(); i += 3) {
        threads.emplace_back([&, i] { results.at(i) = scoreAll(shared); });
        threads.emplace_back([&, i] { results.at(i + 1) = scoreAll(RowScorer(model, input)); });
        threads.emplace_back([&, i] {
          results.at(i + 2) =
              scoreAll(RowScorer(PipelineModel::load(folder / "model.json"), input));
        });
      }
    }
    EXPECT_THAT(results, testing::Each(model.transform(table.drop("label")).collect()));
  }
}

TEST(Threads, MayReleaseEachOthersBuffersAndLeaveNoneBehind) {
  const std::size_t before = pool::usedBytes();
  {
    std::array<std::vector<Buffer<int>>, 4> lists;
    for (int round = 0; round < 8; ++round) {
      std::vector<std::jthread> threads;
      threads.reserve(lists.size());
      for (auto& list : lists) {
        threads.emplace_back([&list, round] {
          for (const Buffer<int>& old : list) EXPECT_EQ(old.back(), round - 1);
          list.clear();
          for (std::size_t size = 1; size < 100'000; size += size / 8 + 1)
            list.emplace_back(size, round);
        });
      }
    }
  }
  pool::trim();
  EXPECT_LE(pool::usedBytes(), before + (std::size_t{1} << 20));
}

}  // namespace
}  // namespace iskra::test
