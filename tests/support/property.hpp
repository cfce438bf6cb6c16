#pragma once

// RapidCheck expects GoogleTest to be included first.
#include "support/support.hpp"

#include <rapidcheck/gtest.h>

namespace iskra::test {

/// A number from 0 to `below` - 1, inside a property.
inline int pick(int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); }

/// A seed, inside a property that draws too much for shrinking to help.
inline unsigned anySeed() {
  return *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
}

}  // namespace iskra::test
