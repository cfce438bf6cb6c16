#include "iskra/detail/rdd/gather.hpp"

#include <numeric>

namespace iskra::detail {

bool Gather::run(Node& node, FunctionRef<std::size_t(AnyStream, Writer&, std::size_t&)> write,
                 FunctionRef<void(std::size_t)> expect,
                 FunctionRef<void(Reader&, std::size_t)> read) const {
  // The rows of each partition, then the size of them all.
  std::vector<std::int64_t> counts(static_cast<std::size_t>(end - first) + 1);
  BufferWriter encoded;
  std::size_t bytes = 0;
  node.scan(action, first, end, [&](int partition, AnyStream rows) {
    counts[static_cast<std::size_t>(partition - first)] =
        static_cast<std::int64_t>(write(std::move(rows), encoded, bytes));
  });
  counts.back() = static_cast<std::int64_t>(bytes);

  Job& job = node.job();
  const Call call = node.call(action);
  job.comm().sumInPlace(call, counts);
  // Machines may differ in memory, and all must reach the same verdict.
  const auto total = static_cast<std::size_t>(counts.back());
  std::int64_t tooLarge = total > limit ? 1 : 0;
  job.comm().maxInPlace(call, {&tooLarge, 1});
  if (tooLarge != 0) return false;
  counts.pop_back();
  // The rows are in memory twice: as they travel, and decoded. A few are not worth a collective.
  Lease room;
  if (total > Store::kSmallestLimit / 4) {
    const bool receives = audience == Audience::kAll || job.rank() == 0;
    job.runLocal(call, [&] { room = job.store().claim(bytes + (receives ? 2 * total : 0)); });
  }

  const Gathered all = audience == Audience::kAll ? job.comm().allGather(call, encoded.view())
                                                  : job.comm().gatherToRoot(call, encoded.view());
  job.runLocal(call, [&] {
    if (all.byRank.empty()) return;
    expect(static_cast<std::size_t>(std::reduce(counts.begin(), counts.end())));
    std::vector<Reader> readers(all.byRank.begin(), all.byRank.end());
    for (int partition = first; partition < end; ++partition) {
      read(readers[static_cast<std::size_t>(node.layout().owner(partition))],
           static_cast<std::size_t>(counts[static_cast<std::size_t>(partition - first)]));
    }
  });
  return true;
}

void failToGather(const Node& node, std::string_view action) {
  Store::failToFit(fmt::format("the result of {}", action), node.job().store().resultLimit(),
                   "reduce it first, take fewer rows or save it to files");
}

}  // namespace iskra::detail
