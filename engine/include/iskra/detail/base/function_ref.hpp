#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace iskra {

template <typename Signature>
class FunctionRef;

/// A borrowed callable, for parameters. Far cheaper to compile than `std::function`.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename F>
    requires(!std::is_same_v<F, FunctionRef> && std::is_invocable_v<const F&, Args...>)
  FunctionRef(const F& function)
      : target_(std::addressof(function)), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  Result (*call_)(const void*, Args...);
};

}  // namespace iskra
