#pragma once

#include "iskra/ml.hpp"

/// What `iskra train` makes of a table that it has never seen.
namespace iskra::cli {

/// The columns that `train` adds. A file's own names are trimmed, so none can be one of these.
inline constexpr const char* kLabel = " label";
inline constexpr const char* kFeatures = " features";
inline constexpr const char* kWeight = " weight";
inline constexpr const char* kClass = " class";

struct Target {
  Field column;
  /// As text, in order; none for regression.
  Names classes{};

  bool classifies() const { return !classes.empty(); }

  /// Collective: the rows that have a label, with it as a number in `kLabel`. Says how many have
  /// none.
  DataFrame labelled(const DataFrame& data) const;
};

/// Collective. `task` may be empty. Says what it chose.
Target chooseTarget(const DataFrame& data, const std::string& label, const std::string& task);

struct Feature {
  Field column;
  /// For text, the number of different values.
  std::int64_t categories = 0;
};

/// Collective: those of `candidates` that a model can learn from. Says what it left out. Columns
/// that were `chosen` by name are kept even if they look like identifiers.
std::vector<Feature> chooseFeatures(const DataFrame& data,
                                    const std::vector<ColumnSummary>& candidates, bool chosen);

ml::InputTable inputTableOf(const Target& target, const std::vector<Feature>& features,
                            std::int64_t rows);

/// Collective: training rows, then test rows. A small table is split evenly within each class.
std::array<DataFrame, 2> holdOut(const DataFrame& labelled, double fraction, std::uint64_t seed);

}  // namespace iskra::cli
