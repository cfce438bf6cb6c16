#include "learners/optimization/lbfgs.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/runtime/checkpoint.hpp"

// After Nocedal and Wright, "Numerical Optimization", algorithms 3.5, 3.6 and 7.4, and Andrew and
// Gao, "Scalable training of L1-regularized log-linear models".
namespace iskra::ml {
namespace {

using Eigen::VectorXd;

constexpr double kSufficientDecrease = 1e-4;
constexpr double kCurvature = 0.9;
constexpr int kMostTrials = 10;

struct Point {
  VectorXd x;
  /// With both penalties.
  double value = 0;
  /// Of the smooth part.
  VectorXd gradient{};
  /// Its distance along the direction of search, and the slope there.
  double step = 0;
  double slope = 0;

  static auto fields(auto& self) { return std::tie(self.x, self.value, self.gradient); }
};

class Memory {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void add(const Point& from, const Point& to) {
    constexpr std::size_t kPairs = 10;
    Pair pair{to.x - from.x, to.gradient - from.gradient, 0};
    pair.curvature = pair.step.dot(pair.change);
    if (pair.curvature > 0) pairs_.insert(pairs_.begin(), std::move(pair));
    if (pairs_.size() > kPairs) pairs_.pop_back();
  }

  VectorXd direction(VectorXd gradient) const {
    std::vector<double> shares;
    for (const Pair& pair : pairs_)
      gradient -= shares.emplace_back(pair.step.dot(gradient) / pair.curvature) * pair.change;
    if (!empty()) gradient *= pairs_[0].curvature / pairs_[0].change.squaredNorm();
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      gradient +=
          (shares[i] - pairs_[i].change.dot(gradient) / pairs_[i].curvature) * pairs_[i].step;
    }
    return -gradient;
  }

  static auto fields(auto& self) { return std::tie(self.pairs_); }

 private:
  struct Pair {
    VectorXd step;
    VectorXd change;
    double curvature = 0;

    static auto fields(auto& self) { return std::tie(self.step, self.change, self.curvature); }
  };

  /// Newest first.
  std::vector<Pair> pairs_;
};

/// The minimum of the cubic through two points, kept within the middle of their interval.
double interpolate(const Point& left, const Point& right) {
  const double width = right.step - left.step;
  const double d1 = left.slope + right.slope - 3 * (right.value - left.value) / width;
  const double d2 = std::sqrt(d1 * d1 - left.slope * right.slope);
  const double step =
      right.step - width * (right.slope + d2 - d1) / (right.slope - left.slope + 2 * d2);
  return std::isnan(step) ? left.step + width / 2
                          : std::clamp(step, left.step + 0.1 * width, left.step + 0.9 * width);
}

class Searcher {
 public:
  Searcher(Objective objective, const Penalty& penalty)
      : objective_(objective), penalty_(penalty), smooth_(penalty.l1.isZero(0)) {}

  Point at(VectorXd x) const {
    Point point{std::move(x)};
    point.value = objective_(point.x, point.gradient);
    const VectorXd pull = penalty_.l2.cwiseProduct(point.x);
    point.value += pull.dot(point.x) / 2 + penalty_.l1.dot(point.x.cwiseAbs());
    point.gradient += pull;
    return point;
  }

  /// The slope of steepest descent, which at zero takes the side of the L1 kink that leads down.
  VectorXd steepest(const Point& point) const {
    VectorXd slopes = point.gradient;
    for (Eigen::Index i = 0; !smooth_ && i < slopes.size(); ++i) {
      const double l1 = penalty_.l1[i];
      slopes[i] +=
          point.x[i] != 0 ? std::copysign(l1, point.x[i]) : std::clamp(-slopes[i], -l1, l1);
    }
    return slopes;
  }

  std::optional<Point> search(const Point& from, const Memory& memory, bool first) const {
    const VectorXd slopes = steepest(from);
    VectorXd direction = memory.direction(slopes);
    if (!smooth_)
      direction =
          (direction.array() * slopes.array() < 0 || penalty_.l1.array() == 0).select(direction, 0);
    const double step = first ? 1 / direction.norm() : 1;
    Point origin = from;
    origin.step = 0;
    origin.slope = slopes.dot(direction);
    if (!(origin.slope < 0)) return std::nullopt;
    return smooth_ ? wolfe(origin, direction, step) : backtrack(origin, slopes, direction, step);
  }

 private:
  Point along(const Point& origin, const VectorXd& direction, double step) const {
    Point point = at(origin.x + step * direction);
    point.step = step;
    point.slope = point.gradient.dot(direction);
    return point;
  }

  static bool fallsEnough(const Point& origin, const Point& point) {
    return point.value <= origin.value + kSufficientDecrease * point.step * origin.slope;
  }
  static bool isFlat(const Point& origin, const Point& point) {
    return std::abs(point.slope) <= -kCurvature * origin.slope;
  }

  std::optional<Point> wolfe(const Point& origin, const VectorXd& direction, double step) const {
    constexpr double kGrowth = 1.5;
    Point low = origin;
    for (int trial = 0; trial < kMostTrials; ++trial) {
      Point point = along(origin, direction, step);
      if (!std::isfinite(point.value)) {
        step /= 2;
        continue;
      }
      if (!fallsEnough(origin, point) || (trial > 0 && point.value >= low.value))
        return zoom(origin, direction, low, point);
      if (isFlat(origin, point)) return point;
      if (point.slope >= 0) return zoom(origin, direction, point, low);
      low = std::move(point);
      step *= kGrowth;
    }
    return std::nullopt;
  }

  std::optional<Point> zoom(const Point& origin, const VectorXd& direction, Point low,
                            Point high) const {
    for (int trial = 0; trial < kMostTrials; ++trial) {
      Point point = along(origin, direction,
                          low.step < high.step ? interpolate(low, high) : interpolate(high, low));
      if (!fallsEnough(origin, point) || point.value >= low.value) {
        high = std::move(point);
        continue;
      }
      if (isFlat(origin, point)) return point;
      if (point.slope * (high.step - low.step) >= 0) high = low;
      low = std::move(point);
    }
    return std::nullopt;
  }

  /// A penalised weight that would cross zero stops there.
  std::optional<Point> backtrack(const Point& origin, const VectorXd& slopes,
                                 const VectorXd& direction, double step) const {
    constexpr int kMostHalvings = 30;
    for (int trial = 0; trial < kMostHalvings; ++trial, step /= 2) {
      const VectorXd moved = origin.x + step * direction;
      Point point =
          at((moved.array() * origin.x.array() < 0 && penalty_.l1.array() > 0).select(0, moved));
      if (point.value < origin.value &&
          point.value <= origin.value + kSufficientDecrease * slopes.dot(point.x - origin.x))
        return point;
    }
    return std::nullopt;
  }

  Objective objective_;
  const Penalty& penalty_;
  bool smooth_;
};

bool hasLevelled(std::span<const double> history, double tolerance) {
  constexpr std::size_t kWindow = 20;
  return history.size() >= kWindow && std::ranges::max(history.last(kWindow)) - history.back() <=
                                          tolerance * std::abs(history.front());
}

}  // namespace

Optimum minimize(detail::Job& job, Objective objective, const Penalty& penalty, VectorXd start,
                 int maxIterations, double tolerance) {
  constexpr double kSmallestGradient = 1e-8;
  const Searcher searcher(objective, penalty);
  Point point = searcher.at(std::move(start));
  std::vector<double> history{point.value};
  Memory memory;
  // The first value and gradient stand for the data.
  const detail::Checkpoint checkpoint(
      job, "L-BFGS", hashValue(point, penalty.l1, penalty.l2, maxIterations, tolerance));
  bool finished = false;
  checkpoint.restore(finished, point, history, memory);
  bool failedBefore = false;
  while (!finished && std::ssize(history) <= maxIterations && !hasLevelled(history, tolerance) &&
         searcher.steepest(point).norm() >
             std::max(tolerance * std::abs(point.value), kSmallestGradient)) {
    std::optional<Point> next = searcher.search(point, memory, history.size() == 1);
    if (!next && failedBefore) break;
    failedBefore = !next;
    if (!next) {
      memory.clear();
      continue;
    }
    memory.add(point, *next);
    point = std::move(*next);
    history.push_back(point.value);
    checkpoint.step(std::ssize(history), false, false, point, history, memory);
  }
  checkpoint.step(std::ssize(history) + 1, true, true, point, history, Memory());
  return {std::move(point.x), std::move(history)};
}

}  // namespace iskra::ml
