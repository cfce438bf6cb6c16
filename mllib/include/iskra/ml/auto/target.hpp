#pragma once

#include "iskra/ml.hpp"

namespace iskra::ml::automl {

/// The columns that `train` adds. A file's own names are trimmed, so none can be one of these.
inline constexpr const char* kLabel = " label";
inline constexpr const char* kFeatures = " features";
inline constexpr const char* kWeight = " weight";
inline constexpr const char* kClass = " class";

/// What a model predicts.
struct Target {
  Field column;
  /// As text, in order; none for regression.
  Names classes{};

  bool classifies() const { return !classes.empty(); }

  /// Collective: the rows that have a label, with it as a number in `kLabel`. A text that is not
  /// one of `classes`, but differs from one only in letter case, spaces or Unicode form, counts as
  /// that class. Notes how many rows have no label, and warns of labels that match no class.
  DataFrame labelled(const DataFrame& data) const;
};

/// Collective. `task` may be empty. Unless `exact`, texts that differ only in letter case, spaces
/// or Unicode form are one class, under their commonest spelling. Says what it chose.
Target chooseTarget(const DataFrame& data, const std::string& label, const std::string& task,
                    bool exact);

}  // namespace iskra::ml::automl
