#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "iskra/base/buffer.hpp"

namespace iskra {

inline constexpr std::uint64_t kDefaultSeed = 42;

/// The seed of a sampling call. Without one, a job's nth such call takes `kDefaultSeed + n`, from
/// 0: two calls differ, and two runs agree.
using Seed = std::optional<std::uint64_t>;

/// Uniform draws in [0, 1) for consecutive rows. A draw depends only on the seed and the row's
/// position, so it is the same wherever the row is computed.
class RowRandom {
 public:
  RowRandom(std::uint64_t seed, std::int64_t firstRow);

  double next() {
    if (used_ == draws_.size()) refill();
    return draws_[used_++];
  }

 private:
  void refill();

  std::uint64_t seed_;
  std::uint64_t counter_;
  std::size_t used_ = 0;
  std::array<double, 128> draws_{};
};

/// Turns a uniform draw into the number of times that a row is sampled.
class SampleRate {
 public:
  static constexpr double kMaxMean = 1e6;

  /// Poisson with replacement, Bernoulli without. Throws `Error` if `fraction` is out of range.
  SampleRate(bool withReplacement, double fraction);

  /// Once if the draw is in [from, to), otherwise never.
  static SampleRate between(double from, double to);

  bool takesAll() const { return cumulative_.empty() && from_ == 0 && to_ == 1; }

  std::size_t copies(double draw) const {
    return cumulative_.empty()
               ? static_cast<std::size_t>(from_ <= draw) & static_cast<std::size_t>(draw < to_)
               : poisson(draw);
  }

  /// Appends the numbers of `count` rows from `first` on, each as often as its draw says.
  void draw(RowRandom& random, std::uint32_t first, std::size_t count,
            Buffer<std::uint32_t>& rows) const;

 private:
  std::size_t poisson(double draw) const;

  double from_ = 0;
  double to_;
  std::size_t fewest_ = 0;
  std::vector<double> cumulative_;
};

}  // namespace iskra
