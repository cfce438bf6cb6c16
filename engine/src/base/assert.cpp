#include "iskra/detail/base/assert.hpp"

#include "iskra/base/error.hpp"

namespace iskra::detail {

void failAssertion(const char* condition, const char* file, int line) {
  throw std::logic_error(
      fmt::format("a bug in Iskra, at {}:{} ({}); please report it", file, line, condition));
}

}  // namespace iskra::detail
