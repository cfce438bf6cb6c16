#pragma once

#include "iskra/frame/data_frame.hpp"
#include "learners/linalg/instances.hpp"

namespace iskra::ml {

/// The columns that a learner reads. All but the features may be left empty.
struct InstanceColumns {
  std::string features;
  std::string label{};
  std::string weight{};
  std::string heldOut{};
  /// Lets a feature be NaN.
  bool allowMissing = false;
};

/// Collective: a DataFrame as training data. Throws `Error` if there are no rows.
Instances instancesOf(const DataFrame& data, const InstanceColumns& columns);

}  // namespace iskra::ml
