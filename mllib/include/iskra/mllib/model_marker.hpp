#pragma once

#include <string_view>

namespace iskra::ml {

/// Every saved model has this near its start.
inline constexpr std::string_view kModelMarker = R"("iskra-model")";

}  // namespace iskra::ml
