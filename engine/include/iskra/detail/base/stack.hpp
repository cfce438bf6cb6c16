#pragma once

#include <optional>
#include <type_traits>

#include "iskra/detail/base/function_ref.hpp"

namespace iskra::detail {

bool stackIsNearlyFull();

/// Runs `work` on a new thread, for the sake of its stack, and waits for it. Passes on what it
/// throws.
void runOnNewStack(FunctionRef<void()> work);

/// Gives `work()`. A recursion that passes through here is limited by memory, not by the stack.
template <typename Work>
auto withEnoughStack(const Work& work) {
  if (!stackIsNearlyFull()) [[likely]] {
    return work();
  }
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    runOnNewStack(work);
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    runOnNewStack([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

}  // namespace iskra::detail
