#pragma once

#include "iskra/frame/data_frame.hpp"

namespace iskra::detail {

struct AggregateCall {
  Aggregate kind;
  std::string name;
};

/// Groups `input` by its first columns, and applies a call to each of the rest. The result has the
/// keys, then a column for each call.
DataFrame hashAggregate(const DataFrame& input, const std::vector<AggregateCall>& calls);

}  // namespace iskra::detail
