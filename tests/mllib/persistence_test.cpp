#include <nlohmann/json.hpp>

#include "mllib/points.hpp"

namespace iskra::test {
namespace {

DecisionTreeModel someTree() {
  return DecisionTree::trainRegressor(sc().parallelize(randomPoints(1, 300, 4)));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(SavedModels, LoadExactToTheBitOnOtherRanks) {
  const TempFolder folder;
  const LinearRegressionModel linear({0.1, -1e-310, 1.7976931348623157e308, 1.0 / 3}, -0.0);
  linear.save(sc(), folder / "model.json");
  const auto loaded = LinearRegressionModel::load(alone(), folder / "model.json");
  EXPECT_EQ(loaded.weights(), linear.weights());
  EXPECT_TRUE(std::signbit(loaded.intercept()));

  sc().onRoot([] {});
  someTree().save(sc(), folder / "model.json");
  EXPECT_EQ(DecisionTreeModel::load(alone(), folder / "model.json").tree().nodes(),
            someTree().tree().nodes());
  EXPECT_THAT(folder.list(), testing::ElementsAre("model.json"));
}

TEST(SavedModels, DamageIsNamed) {
  const TempFolder folder;
  someTree().save(sc(), folder / "good.json");
  const std::string good = folder.read("good.json");
  const auto load = [&](const std::string& text) {
    DecisionTreeModel::load(sc(), folder.write("bad.json", text));
  };
  EXPECT_ERROR(load(good.substr(0, good.size() / 2)), "bad.json", "truncated");
  EXPECT_ERROR(load(""), "bad.json", "not an Iskra model");
  EXPECT_ERROR(load(std::string(1'000'000, '[')), "not an Iskra model");
  EXPECT_ERROR(load(replaced(good, "\"numFeatures\":4", "\"numFeatures\":5")), "bad.json",
               "edited");
  EXPECT_ERROR(load(replaced(good, "\"data\":\"", "\"data\":\"AAAA")), "bad.json", "edited");
  EXPECT_ERROR(load(good.substr(0, good.rfind(":\"") + 2) + "}\n"), "bad.json", "damaged");
  EXPECT_NO_THROW(load(nlohmann::json::parse(good).dump(2)));
  EXPECT_ERROR(load(replaced(good, "\"version\":3", "\"version\":4")), "version '4'", "upgrade");
  EXPECT_ERROR(LinearRegressionModel::load(sc(), folder / "good.json"),
               "holds a \"DecisionTreeModel\"");
  EXPECT_ERROR(DecisionTreeModel::load(sc(), folder / "absent.json"), "absent.json",
               "No such file");
}

TEST(SavedModels, ATreeThatCouldLoopOrOverrunIsRefused) {
  EXPECT_ERROR(Tree({{.feature = 0, .left = 0}}, 1), "node 0");
  EXPECT_ERROR(Tree({{.feature = 1, .left = 1}, {}, {}}, 1), "node 0");
  EXPECT_ERROR(Tree({{.feature = 0, .left = 1}, {}}, 1), "2 nodes");
  EXPECT_ERROR(Tree({}, 1), "0 nodes");
}

TEST(SavedModels, NeverReplaceAnotherKindOfFile) {
  const TempFolder folder;
  EXPECT_ERROR(someTree().save(sc(), folder.write("data.csv", "a,b\n1,2\n")), "data.csv",
               "not overwritten");
  EXPECT_ERROR(someTree().save(sc(), folder / "absent/model.json"), "absent/model.json");
  EXPECT_ERROR(someTree().save(sc(), folder.path()), "is a folder");
  EXPECT_EQ(folder.read("data.csv"), "a,b\n1,2\n");
}

}  // namespace
}  // namespace iskra::test
