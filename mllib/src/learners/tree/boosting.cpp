#include <numeric>
#include <ranges>

#include "iskra/detail/base/key.hpp"
#include "learners/linalg/kernels.hpp"
#include "learners/tree/ensembles.hpp"

namespace iskra::ml {
namespace {

class Booster {
 public:
  Booster(const BinnedRows& data, const BoostingPlan& plan)
      : data_(data),
        plan_(plan),
        training_(weighingRows(data)),
        rate_(false, plan.subsamplingRate),
        scores_(plan.classes > 2 ? plan.classes : 1),
        sample_(data, {}) {
    if (plan.validate) holdOut();
    sample_ = drawSample(data, training_, SampleRate(false, 1), 0);
    if (sample_.total == 0)
      fail(
          "no rows with any weight are left to train on; check the weights and the validation "
          "rows");
    for (std::size_t output = 0; output < scores_.size(); ++output) {
      model_.base.push_back(plan.newton ? baseScore(output) : 0);
      scores_[output].assign(data.size(), model_.base.back());
    }
  }

  Boosted run() && {
    detail::Job::Stage stage(data_.context.job(), "boosting",
                             static_cast<std::size_t>(plan_.rounds));
    const detail::Checkpoint checkpoint(data_.context.job(), "boosting",
                                        hashValue(plan_, data_.signature()));
    if (checkpoint.restore(progress_) && !isFinished()) replay();
    for (; !isFinished(); stage.step()) {
      addRound();
      const double loss = plan_.validate ? validationLoss() : 0;
      // Spark's floor suits its own tolerance; on labels of a small scale it would stop at once.
      const double enough = plan_.validationTol * (plan_.newton ? loss : std::max(loss, 0.01));
      if (!plan_.validate || (loss < progress_.bestLoss && progress_.bestLoss - loss >= enough))
        std::tie(progress_.bestLoss, progress_.bestRounds) = std::pair(loss, rounds());
      checkpoint.step(rounds(), isFinished(), progress_);
    }
    progress_.trees.resize(scores_.size() * static_cast<std::size_t>(progress_.bestRounds));
    for (TreeShape& tree : progress_.trees) {
      model_.weights.push_back(weightOf(model_.trees.size()));
      model_.trees.emplace_back(std::move(tree.nodes), static_cast<int>(data_.features.size()));
    }
    return std::move(model_);
  }

 private:
  struct Progress {
    std::vector<TreeShape> trees;
    double bestLoss = HUGE_VAL;
    int bestRounds = 0;

    static auto fields(auto& self) { return std::tie(self.trees, self.bestLoss, self.bestRounds); }
  };

  int rounds() const { return static_cast<int>(progress_.trees.size() / scores_.size()); }
  bool isFinished() const {
    return rounds() == plan_.rounds || rounds() - progress_.bestRounds >= plan_.patience;
  }
  double weightOf(std::size_t tree) const {
    return tree == 0 && !plan_.newton ? 1 : plan_.stepSize;
  }

  /// Brings the scores to where the restored trees left them, by the same additions.
  void replay() {
    Buffer<RowIndex> scored(data_.size());
    if (rate_.takesAll()) {
      scored.truncate(sample_.rows.size() + validation_.size());
      std::ranges::merge(sample_.rows, validation_, scored.begin());
    } else {
      std::iota(scored.begin(), scored.end(), 0);
    }
    for (std::size_t index = 0; index < progress_.trees.size(); ++index)
      addToScores(index, routeRows(data_, progress_.trees[index], scored));
  }

  void holdOut() {
    data_.forEachDraw(~plan_.rules.growth.seed, [&](RowIndex row, double draw) {
      if (!training_[row] ||
          !(draw < plan_.validationFraction || (!data_.heldOut.empty() && data_.heldOut[row])))
        return;
      training_[row] = false;
      validation_.emplace(row);
    });
    if (Sample(data_, validation_).total == 0)
      fail("there are no validation rows to stop by; hold out more, or none");
  }

  /// The weighted mean of `term(row)` over some rows of all ranks, exactly.
  template <typename Term>
  double meanOver(std::span<const RowIndex> rows, const Term& term) const {
    std::vector<ExactSum> sums(2);
    for (const RowIndex row : rows) {
      sums[0].add(data_.weight(row) * term(row));
      sums[1].add(data_.weight(row));
    }
    sums = data_.context.job().sumOverRanks({"a mean in boosting"}, std::move(sums));
    return sums[0].dividedBy(sums[1].toDouble());
  }

  /// What the score `output` should be near for a row: its label, or 1 for its class.
  double targetOf(std::size_t row, std::size_t output) const {
    return plan_.classes > 2 ? (data_.labels[row] == static_cast<double>(output) ? 1 : 0)
                             : data_.labels[row];
  }

  double baseScore(std::size_t output) const {
    constexpr double kRarest = 1e-9;
    const double mean = meanOver(sample_.rows, [&](RowIndex row) { return targetOf(row, output); });
    const double share = std::clamp(mean, kRarest, 1 - kRarest);
    return plan_.classes == 0 ? mean : std::log(plan_.classes > 2 ? share : share / (1 - share));
  }

  double validationLoss() const {
    const auto softPlus = [](double x) {
      return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    };
    return meanOver(validation_, [&](RowIndex row) {
      const double label = data_.labels[row];
      const double score = scores_[plan_.classes > 2 ? static_cast<std::size_t>(label) : 0][row];
      if (plan_.classes == 0) return (label - score) * (label - score);
      if (plan_.classes == 2)
        return plan_.newton ? softPlus((1 - 2 * label) * score)
                            : 2 * softPlus(2 * (1 - 2 * label) * score);
      double odds = 0;
      for (const Buffer<double>& other : scores_) odds += std::exp(other[row] - score);
      return std::log(odds);
    });
  }

  /// Spark's first tree fits the labels, as -1 and 1 for a classifier, and the rest the negative
  /// gradient.
  GrownTree firstOrderTree(int round, const TreeRules& rules) {
    Buffer<double>& targets = derivatives_.gradients;
    const double* const labels = data_.labels.data();
    const double* const scores = scores_[0].data();
    targets.clear();
    if (plan_.classes == 0) {
      targets.generate(data_.size(), [=](std::size_t row) {
        return round == 1 ? labels[row] : 2 * (labels[row] - scores[row]);
      });
    } else {
      targets.generate(data_.size(),
                       [=](std::size_t row) { return 2 * (1 - 2 * labels[row]) * scores[row]; });
      logistic(targets);
      for (std::size_t row = 0; row < targets.size(); ++row)
        targets[row] = (2 * labels[row] - 1) * (round == 1 ? 1 : 4 * targets[row]);
    }
    return fitVarianceTree(data_, targets, sample_, rules);
  }

  GrownTree newtonTree(std::size_t output, const TreeRules& rules) {
    const std::size_t rows = data_.size();
    auto& [gradients, hessians] = derivatives_;
    gradients.clear();
    gradients.append(plan_.classes > 2 ? shares_[output] : scores_[0]);
    if (plan_.classes == 2) logistic(gradients);
    // Moving every class's score at once overshoots by this much.
    const double damping = plan_.classes > 2 ? static_cast<double>(plan_.classes) /
                                                   static_cast<double>(plan_.classes - 1)
                                             : 1;
    hessians.clear();
    hessians.generate(rows,
                      [=, p = gradients.data(), constant = plan_.classes == 0](std::size_t row) {
                        return constant ? 1 : damping * p[row] * (1 - p[row]);
                      });
    if (plan_.classes > 2) {
      for (std::size_t row = 0; row < rows; ++row) gradients[row] -= targetOf(row, output);
    } else {
      std::ranges::transform(gradients, data_.labels, gradients.begin(), std::minus());
    }
    if (data_.weighted) {
      for (Buffer<double>* terms : {&gradients, &hessians})
        std::ranges::transform(*terms, data_.weights, terms->begin(), std::multiplies());
    }
    return fitNewtonTree(data_, derivatives_, plan_.l2, sample_, rules);
  }

  void addRound() {
    const int round = rounds() + 1;
    TreeRules rules = plan_.rules;
    Buffer<RowIndex> others = validation_;
    if (!rate_.takesAll()) {
      sample_ = drawSample(data_, training_, rate_,
                           combineHashes(~rules.growth.seed, static_cast<std::uint64_t>(round)));
      others.resize(data_.size() - sample_.rows.size());
      std::ranges::set_difference(
          std::views::iota(RowIndex{0}, static_cast<RowIndex>(data_.size())), sample_.rows,
          others.begin());
    }
    if (plan_.classes > 2) softmax(shares_ = scores_);
    for (std::size_t output = 0; output < scores_.size(); ++output) {
      const std::size_t index = progress_.trees.size();
      rules.growth.seed = combineHashes(plan_.rules.growth.seed, index);
      GrownTree tree = plan_.newton ? newtonTree(output, rules) : firstOrderTree(round, rules);
      progress_.trees.push_back({std::move(tree.nodes), std::move(tree.splits)});
      addToScores(index, tree.rows);
      addToScores(index, routeRows(data_, progress_.trees.back(), others));
    }
  }

  void addToScores(std::size_t index, const RowsByNode& routed) {
    const TreeShape& tree = progress_.trees[index];
    const double weight = weightOf(index);
    Buffer<double>& scores = scores_[index % scores_.size()];
    for (std::size_t node = 0; node < tree.nodes.size(); ++node) {
      const std::span<const RowIndex> rows =
          tree.nodes[node].isLeaf() ? routed.ofNode[node] : std::span<RowIndex>();
      const double step = weight * tree.nodes[node].prediction;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        prefetchAhead(scores.data(), rows, i);
        scores[rows[i]] += step;
      }
    }
  }

  const BinnedRows& data_;
  const BoostingPlan& plan_;
  Buffer<bool> training_;
  Buffer<RowIndex> validation_;
  SampleRate rate_;
  /// A column for each class, or just one for two classes and for regression.
  std::vector<Buffer<double>> scores_;
  std::vector<Buffer<double>> shares_;
  Sample sample_;
  Derivatives derivatives_;
  Progress progress_;
  Boosted model_;
};

}  // namespace

Boosted fitBoosted(const BinnedRows& data, const BoostingPlan& plan) {
  return Booster(data, plan).run();
}

}  // namespace iskra::ml
