#pragma once

#include "iskra/detail/runtime/checkpoint.hpp"
#include "learners/tree/criteria.hpp"

/// Forests and boosting, on the one tree learner. All are collective.
namespace iskra::ml {

struct ForestPlan {
  TreeRules rules;
  int trees = 1;
  /// 0 for regression.
  std::size_t classes = 0;
  bool entropy = false;
  bool bootstrap = false;
  double subsamplingRate = 1;

  static auto fields(auto& self) {
    return std::tie(self.rules, self.trees, self.classes, self.entropy, self.bootstrap,
                    self.subsamplingRate);
  }
};

std::vector<Tree> fitForest(const BinnedRows& data, const ForestPlan& plan);

struct BoostingPlan {
  TreeRules rules;
  int rounds = 0;
  /// 0 for regression.
  std::size_t classes = 0;
  double stepSize = 0;
  double subsamplingRate = 1;
  /// Otherwise Spark's first-order algorithm.
  bool newton = false;
  double l2 = 0;
  /// Rows that are held out by the data's own flags, or at random, decide when to stop.
  bool validate = false;
  double validationFraction = 0;
  double validationTol = 0;
  int patience = 1;

  static auto fields(auto& self) {
    return std::tie(self.rules, self.rounds, self.classes, self.stepSize, self.subsamplingRate,
                    self.newton, self.l2, self.validate, self.validationFraction,
                    self.validationTol, self.patience);
  }
};

/// A row's scores are `base` plus each tree's prediction times its weight. Tree i adds to score
/// `i % base.size()`.
struct Boosted {
  std::vector<double> base;
  std::vector<Tree> trees;
  std::vector<double> weights;
};

Boosted fitBoosted(const BinnedRows& data, const BoostingPlan& plan);

/// The weight of each class. Throws `Error` for a label that is no class.
std::vector<double> weighClasses(const BinnedRows& data, const Instances& instances);

/// The rows among `eligible` that a tree is fitted to, each as often as `rate` says for its draw.
Sample drawSample(const BinnedRows& data, const Buffer<bool>& eligible, const SampleRate& rate,
                  std::uint64_t seed);

/// The rows that have any weight.
Buffer<bool> weighingRows(const BinnedRows& data);

}  // namespace iskra::ml
