#pragma once

#include <random>

#include "iskra/column/value.hpp"

namespace iskra::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : bits_(seed) {}

  std::size_t below(std::size_t limit) { return bits_() % limit; }
  bool oneIn(std::size_t times) { return below(times) == 0; }
  template <typename T>
  T among(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937 bits_;
};

/// Every kind of type, and decimals of each width.
const std::vector<DataType>& allTypes();

/// One of a few, so that keys often meet. The ordinary ones are safe to add and multiply. The
/// others include the type's extremes, NaN and -0.0. Never null, though a part of it may be.
Value anyValue(Dice& dice, const DataType& type, bool ordinary);
/// One of thousands, if the type has so many.
Value oneOfMany(Dice& dice, const DataType& type);

}  // namespace iskra::test
