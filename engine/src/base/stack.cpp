#include "iskra/detail/base/stack.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>

#include "iskra/base/error.hpp"

namespace iskra::detail {
namespace {

/// The end of a thread's stack, which is kept for the functions at the bottom of a recursion.
struct Reserve {
  std::size_t start = 0;
  std::size_t size = 0;
};

Reserve reserveOfThread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {std::bit_cast<std::size_t>(start), std::min(size / 2, std::size_t{4} << 20)};
}

}  // namespace

bool stackIsNearlyFull() {
  thread_local const Reserve kReserve = reserveOfThread();
  return std::bit_cast<std::size_t>(__builtin_frame_address(0)) - kReserve.start < kReserve.size;
}

// std::thread cannot choose the size of its stack.
void runOnNewStack(FunctionRef<void()> work) {
  using Task = std::packaged_task<void()>;
  Task task(work);
  const auto run = [](void* argument) -> void* {
    (*static_cast<Task*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{32} << 20);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    fail("a chain of transformations is too long for this process: {}; cut it with checkpoint()",
         std::strerror(error));
  }
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace iskra::detail
