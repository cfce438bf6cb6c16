#include "bench.hpp"

namespace iskra::bench {
namespace {

using std::int64_t;
using std::uint64_t;

uint64_t splitMix(int64_t row) {
  uint64_t z = static_cast<uint64_t>(row) + 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

/// The same keys as those of shaped_peers.py. `keys` is 0 for keys of any size.
uint64_t keyOf(const Bench& bench, int64_t row, uint64_t keys) {
  const uint64_t bits = splitMix(row);
  if (bench.shape == "sorted")
    return static_cast<uint64_t>(row) / (keys > 0 ? static_cast<uint64_t>(bench.rows) / keys : 1);
  // Each power of two is as likely as the next, much as under Zipf's law.
  if (bench.shape == "skewed") return (bits >> 40) >> (bits % 24);
  return keys > 0 ? bits % keys : bits;
}

template <typename Name>
void timeJob(const Bench& bench, Name name) {
  const auto pairs = [&](auto keyOfRow) {
    return materialized(
        bench.sc.range(bench.rows).keyBy([=](int64_t row) { return name(keyOfRow(row)); }));
  };
  const auto time = [&](const auto& job) {
    bench.time(
        "iskra", [&] { return materialized(job()); },
        [](const auto& result) { return result.count(); });
  };
  const auto left =
      pairs([&](int64_t row) { return keyOf(bench, row, bench.job == "reduce" ? bench.keys : 0); });
  if (bench.job == "reduce") {
    time([&] { return left.reduceByKey([](int64_t a, int64_t b) { return a + b; }); });
  } else if (bench.job == "sort") {
    time([&] { return left.sortByKey(); });
  } else {
    // The right side has each key once.
    const auto right = pairs([&](int64_t row) {
      constexpr int64_t kPrime = 2'654'435'761;
      const int64_t shuffled = bench.shape == "sorted" ? row : row * kPrime % bench.rows;
      return bench.shape == "skewed" ? static_cast<uint64_t>(shuffled) : keyOf(bench, shuffled, 0);
    });
    time([&] { return left.join(right); });
  }
}

}  // namespace

bool runShuffleJob(const Bench& bench) {
  if (bench.job != "reduce" && bench.job != "sort" && bench.job != "join") return false;
  if (bench.shape == "text") {
    timeJob(bench, [](uint64_t key) { return fmt::format("user-{}", key); });
  } else {
    timeJob(bench, std::identity());
  }
  return true;
}

}  // namespace iskra::bench
