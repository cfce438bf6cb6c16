#pragma once

namespace iskra::detail {
/// Throws a `std::logic_error`, which reaches all ranks as any exception does.
[[noreturn]] void failAssertion(const char* condition, const char* file, int line);
}  // namespace iskra::detail

/// For what only a bug in Iskra can break. Bad input gets an `Error`.
#define ISKRA_ASSERT(condition) \
  ((condition) ? void() : ::iskra::detail::failAssertion(#condition, __FILE_NAME__, __LINE__))
#define ISKRA_UNREACHABLE() ::iskra::detail::failAssertion("unreachable", __FILE_NAME__, __LINE__)
