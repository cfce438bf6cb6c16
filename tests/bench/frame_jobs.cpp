#include "bench.hpp"
#include "iskra/frame.hpp"

namespace iskra::bench {

bool runFrameJob(const Bench& bench) {
  const auto rows = [](const DataFrame& result) { return result.count(); };
  if (bench.job == "read") {
    bench.time(
        "iskra", [&] { return materialized(readCsv(bench.sc, bench.file)); }, rows);
  } else if (bench.job == "group") {
    const DataFrame table = materialized(readCsv(bench.sc, bench.file));
    for (const std::string key : {"district", "owner"}) {
      bench.time(
          "iskra/" + key,
          [&] {
            return materialized(
                table.groupBy(key).agg({functions::avg("price"), functions::count()}));
          },
          rows);
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace iskra::bench
