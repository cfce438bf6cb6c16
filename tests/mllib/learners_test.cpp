#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

using namespace ml;

/// At the optimum, the slope of the data's loss is cancelled by that of the penalty.
void expectStationary(const DataFrame& data, const LinearModel& model, double strength,
                      double l1Share) {
  const bool logistic = model.numClasses() > 0;
  const std::vector<double> x = numbersIn(data, "features");
  const std::vector<double> labels = numbersIn(data, "label");
  const std::vector<double> fitted =
      numbersIn(model.transform(data), logistic ? "probability" : "prediction");
  const auto rows = std::ssize(labels);
  const Eigen::Map<const Eigen::MatrixXd> features(x.data(), 4, rows);
  const Eigen::Map<const Eigen::MatrixXd> outputs(fitted.data(), std::ssize(fitted) / rows, rows);
  const Eigen::Map<const Eigen::ArrayXd> y(labels.data(), rows);
  const double labelSpread = logistic ? 1 : std::sqrt((y - y.mean()).square().mean());
  for (std::size_t k = 0; k < model.interceptVector().size(); ++k) {
    const auto output = static_cast<Eigen::Index>(model.numClasses() == 2 ? 1 : k);
    const Eigen::VectorXd errors =
        outputs.row(output).transpose().array() -
        (logistic ? (y == static_cast<double>(output)).cast<double>().eval() : y.eval());
    EXPECT_NEAR(errors.mean(), 0, 1e-6);
    for (Eigen::Index j = 0; j < 4; ++j) {
      const double spread =
          std::sqrt((features.row(j).array() - features.row(j).mean()).square().sum() /
                    static_cast<double>(rows - (logistic ? 1 : 0)));
      const double weight = model.coefficientMatrix()[k][static_cast<std::size_t>(j)] * spread;
      const double slope = features.row(j).dot(errors) / static_cast<double>(rows) / spread +
                           strength * (1 - l1Share) * weight / labelSpread;
      EXPECT_NEAR(weight != 0 ? slope + std::copysign(strength * l1Share, weight)
                              : std::max(0.0, std::abs(slope) - strength * l1Share),
                  0, 1e-6);
    }
  }
}

TEST(LinearModels, ReachTheOptimumOfSparksObjective) {
  for (const double strength : {0.0, 0.05}) {
    for (const double l1Share : {0.0, 0.6}) {
      for (const int classes : {2, 3}) {
        const DataFrame data = pointTable(sc(), 500, classes).cache();
        expectStationary(
            data,
            LogisticRegression(
                {.maxIter = 500, .tol = 1e-13, .regParam = strength, .elasticNetParam = l1Share})
                .fit(data),
            strength, l1Share);
      }
      for (const char* solver : {"normal", "l-bfgs"}) {
        const DataFrame data = pointTable(sc(), 500).cache();
        expectStationary(
            data,
            LinearRegression(
                {.tol = 1e-13, .regParam = strength, .elasticNetParam = l1Share, .solver = solver})
                .fit(data),
            strength, l1Share);
      }
    }
  }
}

TEST(LinearModels, WideSparseRidgeTakesFewStepsToTheExactSolution) {
  constexpr std::size_t kWidth = 1030;
  const auto tableOn = [](const Context& context) {
    const auto rows = context.range(0, 6000, 1, 32).map([](std::int64_t i) {
      const std::size_t slot = scaleHash(mixBits(static_cast<std::uint64_t>(i)), kWidth);
      std::vector<double> features(kWidth);
      features[slot] = slot % 2 == 0 ? 1 : 30;
      return std::pair(features, static_cast<double>(slot % 5 + static_cast<std::size_t>(i % 3)));
    });
    return createDataFrame(rows, {"features", "label"}).cache();
  };
  const auto fit = [](const DataFrame& data, const char* solver) {
    return LinearRegression(
               {.tol = 1e-9, .regParam = 0.1, .standardization = false, .solver = solver})
        .fit(data);
  };
  const DataFrame data = tableOn(sc());
  const LinearModel stepped = fit(data, "auto");
  EXPECT_THAT(stepped.coefficients(), near(fit(data, "normal").coefficients(), 1e-6));
  EXPECT_LT(stepped.summary().objectiveHistory.size(), 30);
  EXPECT_EQ(stepped.coefficients(), fit(tableOn(alone()), "auto").coefficients());
}

TEST(LinearModels, SurviveOffsetsCopiesConstantsAndSeparation) {
  Rows rows;
  for (int i = 0; i < 60; ++i)
    rows.push_back({1e9 + i, 1e9 + i, 5, i % 3, 2 * i + (i % 3 == 1 ? 7 : 0), i >= 30});
  const DataFrame data =
      createDataFrame(sc(), rows, {"far", "copy", "constant", "kind", "label", "late"});
  const VectorAssembler dense({.inputCols = {"far", "copy", "constant"}});
  const auto line = Pipeline{dense, LinearRegression()}
                        .fit(data.withColumn("label", col("far") * 2 - 2e9))
                        .stage<LinearModel>();
  EXPECT_THAT(line.coefficients(), near({1, 1, 0}, 1e-9));

  const DataFrame separated =
      Pipeline{dense, LogisticRegression({.labelCol = "late"})}.fit(data).transform(data);
  EXPECT_EQ(MulticlassMetrics(separated, "prediction", "late").accuracy(), 1);

  const DataFrame small = data.withColumn("near", col("far") - 1e9);
  const Pipeline sparse{OneHotEncoder({.inputCol = "kind", .outputCol = "slots"}),
                        VectorAssembler({.inputCols = {"near", "slots"}}), LinearRegression()};
  const auto model = sparse.fit(small).stage<LinearModel>();
  EXPECT_THAT(model.coefficients(), near({2, 0, 7}, 1e-9));
  EXPECT_THAT(model.featureNames(), testing::ElementsAre("near", "kind=0", "kind=1"));
  EXPECT_NEAR(model.predict({10, 0, 1}), 27, 1e-9);
}

/// Every learner, for a label of that many classes.
std::vector<std::shared_ptr<Estimator>> learners(int classes) {
  const GBTOptions newton{.boosting = "newton", .maxIter = 5, .maxDepth = 2};
  if (classes == 0) {
    return {LinearRegression().clone(), DecisionTreeRegressor({.maxDepth = 3}).clone(),
            GBTRegressor({.maxIter = 5, .maxDepth = 2}).clone(), GBTRegressor(newton).clone(),
            RandomForestRegressor({.numTrees = 4}).clone()};
  }
  return {LogisticRegression({.tol = 1e-12}).clone(),
          DecisionTreeClassifier({.maxDepth = 3, .impurity = classes == 2 ? "gini" : "entropy"})
              .clone(),
          GBTClassifier(classes == 2 ? GBTOptions{.maxIter = 5, .maxDepth = 2} : newton).clone(),
          GBTClassifier(newton).clone(),
          RandomForestClassifier({.numTrees = 4, .subsamplingRate = 0.8}).clone()};
}

TEST(Learners, GiveTheSameBitsOnAnyRanksAndAfterLoading) {
  const TempFolder folder;
  for (const int classes : {0, 2, 3}) {
    const char* const output = classes == 0 ? "prediction" : "probability";
    for (const auto& learner : learners(classes)) {
      SCOPED_TRACE(learner->kind());
      learner->set("weightCol", "weight");
      const DataFrame local = pointTable(alone(), 400, classes);
      const std::vector<double> expected =
          numbersIn(learner->fitStage(local)->transform(local), output);
      PipelineModel({learner->fitStage(pointTable(starved(), 400, classes))})
          .save(sc(), folder / "model.json");
      const PipelineModel loaded = PipelineModel::load(sc(), folder / "model.json");
      EXPECT_EQ(numbersIn(loaded.transform(pointTable(sc(), 400, classes)), output), expected);
      const Value one = RowScorer(loaded, local.schema()).score(local.first()).value()[output];
      EXPECT_EQ(classes == 0 ? one.as<double>() : one.as<std::vector<double>>()[0], expected[0]);
    }
  }
}

TEST(Learners, AWeightCountsLikeThatManyCopies) {
  for (const int classes : {0, 2, 3}) {
    auto all = learners(classes);
    all.pop_back();  // A forest draws rows, and so tells copies apart.
    for (const auto& learner : all) {
      SCOPED_TRACE(learner->kind());
      learner->set("weightCol", "weight");
      const DataFrame copies = pointTable(sc(), 1200, classes, true);
      const auto outputOf = [&](const DataFrame& data) {
        return numbersIn(learner->fitStage(data)->transform(copies),
                         classes == 0 ? "prediction" : "probability");
      };
      EXPECT_THAT(outputOf(pointTable(sc(), 1200, classes)), near(outputOf(copies), 1e-6));
    }
  }
}

TEST(Learners, NameTheColumnAtFault) {
  const DataFrame data = pointTable(sc(), 50, 2);
  for (const auto& learner : learners(2)) {
    SCOPED_TRACE(learner->kind());
    learner->set("weightCol", "weight");
    EXPECT_ERROR(learner->fitStage(data.withColumn("label", col("label") + 0.5)),
                 "'label' has the value", "StringIndexer");
    if (learner->kind() != "LogisticRegression") {
      EXPECT_ERROR(learner->fitStage(data.withColumn("label", lit(1))),
                   "'label' has only the class 1");
    }
    EXPECT_ERROR(learner->fitStage(data.withColumn("label", lit(null))), "'label' is NULL");
    EXPECT_ERROR(learner->fitStage(data.withColumn("weight", col("weight") - 1)), "'weight' is -1");
    EXPECT_ERROR(learner->fitStage(data.withColumn("features", col("weight"))), "'features'",
                 "VectorAssembler");
    EXPECT_ERROR(learner->fitStage(data.limit(0)), "no rows");
  }
  EXPECT_ERROR(GBTClassifier().fit(pointTable(sc(), 50, 3)), "3 classes", "newton");
  EXPECT_ERROR(GBTClassifier({.maxDepth = 31}), "maxDepth is 31", "from 0 to 30");
  EXPECT_ERROR(GBTClassifier().set("maxDept", 3), "did you mean 'maxDepth'?");
  EXPECT_ERROR(GBTClassifier().set("maxDepth", 2.5), "whole number");
}

TEST(Forests, AverageTheirTreesAndRankFeatures) {
  const DataFrame data = pointTable(sc(), 600).cache();
  const TreeModel forest = RandomForestRegressor({.numTrees = 8, .maxDepth = 9}).fit(data);
  const Vector row{0.25, -1, 0, 0.5};
  double mean = 0;
  for (const Tree& tree : forest.trees()) mean += tree.leafFor(row).prediction / 8;
  EXPECT_DOUBLE_EQ(forest.predict(row), mean);
  EXPECT_NE(forest.trees()[0].nodes(), forest.trees()[1].nodes());
  EXPECT_GT(forest.featureImportances()[0], 0.7);
  EXPECT_GT(RegressionEvaluator({.metricName = "r2"}).evaluate(forest.transform(data)), 0.9);
}

TEST(NewtonBoosting, TakesTheSecondOrderStep) {
  const DataFrame data = createDataFrame(
      sc(),
      {{std::vector{0.0}, 0}, {std::vector{0.0}, 0}, {std::vector{1.0}, 1}, {std::vector{1.0}, 0}},
      {"features", "label"});
  const TreeModel model =
      GBTClassifier({.boosting = "newton", .maxIter = 1, .stepSize = 1, .regLambda = 2}).fit(data);
  // At p = 1/4, the right leaf's gradients add to -1/2 and its Hessians to 3/8.
  EXPECT_NEAR(model.predictProbability({1})[1], 1 / (1 + 3 * std::exp(-0.5 / 2.375)), 1e-12);
}

TEST(NewtonBoosting, LearnsWhereMissingValuesAndCategoriesGo) {
  Rows rows;
  for (int i = 0; i < 600; ++i) {
    const bool missing = i % 5 == 0;
    rows.push_back({missing ? Value() : Value(i % 7), fmt::format("k{}", i % 11),
                    (missing || i % 7 < 2 ? 10 : 0) + i % 11 % 2});
  }
  const DataFrame data = createDataFrame(sc(), rows, {"x", "kind", "label"});
  const Pipeline pipeline{
      StringIndexer({.inputCol = "kind", .outputCol = "index"}),
      VectorAssembler({.inputCols = {"x", "index"}, .handleInvalid = "keep"}),
      GBTRegressor(
          {.boosting = "newton", .maxIter = 1, .stepSize = 1, .maxDepth = 2, .regLambda = 0})};
  EXPECT_THAT(numbersIn(pipeline.fit(data).transform(data), "prediction"),
              near(numbersIn(data, "label"), 1e-9));
}

TEST(Boosting, StopsEarlyAndSharesRounds) {
  const DataFrame data = pointTable(sc(), 600).withColumn("check", col("weight") == 1).cache();
  for (const char* boosting : {"gradient", "newton"}) {
    GBTOptions options{.boosting = boosting,
                       .maxIter = 300,
                       .stepSize = 0.3,
                       .subsamplingRate = 0.7,
                       .validationIndicatorCol = "check",
                       .validationTol = 0,
                       .patience = 5};
    const TreeModel stopped = GBTRegressor(options).fit(data);
    const auto error = [&](const TreeModel& model) {
      return RegressionEvaluator().evaluate(model.transform(data.filter("check")));
    };
    EXPECT_LT(stopped.rounds(), 100);
    EXPECT_LT(error(stopped), error(stopped.firstRounds(stopped.rounds() - 1)));

    const GBTRegressor plain({.boosting = boosting, .maxIter = 3, .subsamplingRate = 0.7});
    const auto shared =
        plain.fitEach(data, ParamGridBuilder().addGrid(plain, "maxIter", {3, 8}).build());
    EXPECT_EQ(numbersIn(shared[0]->transform(data), "prediction"),
              numbersIn(plain.fit(data).transform(data), "prediction"));
  }
}

}  // namespace
}  // namespace iskra::test
