#include "engine/rdd/chains.hpp"

#include "support/reading.hpp"

namespace iskra::test {
namespace {

/// Joining text is not commutative, so this also checks the order in which values merge.
struct IntegersAndText {
  using Key = int;
  using Value = std::string;

  static Key key(int id) { return id * 1'000'003 - 5'000'000; }
  static Value value(int id) {
    return std::string(static_cast<std::size_t>(id * 2), static_cast<char>('a' + id));
  }
  static Value merge(const Value& a, const Value& b) { return (a + b).substr(0, 200); }
  static bool same(const auto& a, const auto& b) { return a == b; }
};

/// The serial model adds in another order, so only it may differ, and only by rounding.
struct BoostAndDoubles {
  using Key = Reading;
  using Value = double;

  static Key key(int id) { return Reading(id); }
  static Value value(int id) { return std::pow(3.7, id - 5); }
  static Value merge(Value a, Value b) { return a + b; }
  static bool same(const auto& a, const auto& b) {
    return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
      return x.first == y.first && std::abs(x.second - y.second) <= 1e-12 * y.second;
    });
  }
};

RC_GTEST_PROP(Chains, OfIntegersAndTextMatchTheModel, ()) {
  Chain<IntegersAndText>::check(anySeed());
}

RC_GTEST_PROP(Chains, OfBoostTypesAndDoublesMatchTheModel, ()) {
  Chain<BoostAndDoubles>::check(anySeed());
}

}  // namespace
}  // namespace iskra::test
