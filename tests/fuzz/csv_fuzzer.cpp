// Any bytes must read the same, or fail the same, however the file is cut.
#include <sys/mman.h>
#include <unistd.h>

#include "iskra/frame.hpp"

namespace {

std::string outcomeOf(const iskra::Context& context, const std::string& path, int partitions) {
  try {
    std::string text;
    for (const iskra::Row& row : readCsv(context, path, {.numPartitions = partitions}).collect()) {
      for (const iskra::Value& value : row) text += value.toString() + '|';
    }
    return text;
  } catch (const iskra::Error& error) {
    return error.what();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static int argc = 0;
  static char** argv = nullptr;
  static const iskra::MpiSession kSession(argc, argv);
  static const iskra::Context kContext(iskra::Communicator::self(), {});
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  const std::string path = fmt::format("/proc/self/fd/{}", kFile);
  const std::string whole = outcomeOf(kContext, path, 1);
  const std::string cut = outcomeOf(kContext, path, 2 + static_cast<int>(size % 5));
  if (whole == cut) return 0;
  fmt::print(stderr, "whole: {}\ncut: {}\n", whole, cut);
  std::abort();
}
