#include "iskra/rdd/stream.hpp"

#include "iskra/detail/base/stack.hpp"

namespace iskra {

void AnyStream::destroy() {
  detail::withEnoughStack([this] { coroutine_.destroy(); });
}

std::size_t AnyStream::advance() {
  while (coroutine_ && !coroutine_.done()) {
    state_->size = 0;
    detail::withEnoughStack([this] { coroutine_.resume(); });
    if (state_->error) std::rethrow_exception(state_->error);
    if (state_->size == 0) continue;
    if (counter_ != nullptr) *counter_ += static_cast<std::int64_t>(state_->size);
    return state_->size;
  }
  return 0;
}

}  // namespace iskra
