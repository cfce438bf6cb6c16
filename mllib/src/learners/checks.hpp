#pragma once

#include <cmath>

#include "iskra/base/error.hpp"

namespace iskra::ml {

/// Throws an `Error` that names the parameter, unless it is `valid` and finite.
template <typename T>
void checkParameter(std::string_view name, T value, bool valid, std::string_view rule) {
  if (!valid || !std::isfinite(value)) fail("{} is {}; it must be {}", name, value, rule);
}

}  // namespace iskra::ml
