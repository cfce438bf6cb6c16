#pragma once

#include "iskra/rdd/accumulator.hpp"
#include "iskra/rdd/rdd.hpp"

namespace iskra {

/// A job's entry point, and a cheap handle to it. Sources are local and lazy, like transformations;
/// every rank gives them the same arguments.
class Context {
 public:
  /// Collective. Most programs get theirs from `run`.
  Context(Communicator comm, const Settings& settings);
  explicit Context(std::shared_ptr<detail::Job> job) : job_(std::move(job)) {}

  int rank() const { return job_->rank(); }
  int numRanks() const { return job_->ranks(); }
  bool isRoot() const { return rank() == 0; }
  Metrics metrics() const { return job_->metrics(); }

  /// From `start` up to but not including `end`.
  Rdd<std::int64_t> range(std::int64_t start, std::int64_t end, std::int64_t step = 1,
                          int numPartitions = 0) const;
  Rdd<std::int64_t> range(std::int64_t end) const { return range(0, end); }

  template <typename T>
  Rdd<T> parallelize(std::vector<T> rows, int numPartitions = 0) const;
  template <typename T>
  Rdd<T> emptyRdd() const {
    return parallelize(std::vector<T>());
  }

  /// The lines of a file, of the files in a folder or of those that a pattern matches, in order of
  /// their names; commas separate several paths. Names ending in .gz or .zst are decompressed.
  /// Lines end at LF, CRLF or CR, and a byte-order mark is dropped.
  Rdd<std::string> textFile(const std::string& path, int numPartitions = 0) const;

  /// What `saveAsObjectFile` wrote, in the same partitions.
  template <typename T>
  Rdd<T> objectFile(const std::string& folder) const;

  /// Collective: runs `work` on rank 0 alone, and gives its result, or its error, to all ranks.
  template <typename F>
  auto onRoot(F work) const;

  /// Collective: rank 0's `value`, on every rank.
  template <typename T>
  Broadcast<T> broadcast(const T& value) const {
    return Broadcast<T>(onRoot([&value] { return value; }));
  }

  /// Collective: saves checkpoints in `folder`, which all hosts must share, and resumes from those
  /// that an interrupted run of this job left there. A folder from `iskra run --checkpoints`,
  /// ISKRA_CHECKPOINTS or an earlier call stays in use.
  void setCheckpointDir(const std::string& folder) const;

  /// Call these on every rank.
  Accumulator<std::int64_t> longAccumulator() const { return Accumulator<std::int64_t>(job_); }
  Accumulator<double> doubleAccumulator() const { return Accumulator<double>(job_); }

  /// Print to standard error, on rank 0 only.
  void warn(std::string_view message) const;
  void note(std::string_view message) const;

  /// For algorithms that work on state of their own on each rank: collectives, and the budget.
  detail::Job& job() const { return *job_; }
  const std::shared_ptr<detail::Job>& sharedJob() const { return job_; }

 private:
  /// Cuts `size` rows into partitions; `read(first, count)` streams one.
  detail::NodePtr slices(std::string name, std::uint64_t size, int numPartitions,
                         std::function<AnyStream(std::uint64_t, std::size_t)> read) const;

  std::shared_ptr<detail::Job> job_;
};

namespace detail {

int runProgram(int argc, char** argv, FunctionRef<int(Context&)> body);

template <typename T>
void recordRows(Job& job, std::span<const T> rows) {
  BufferWriter encoded;
  for (std::size_t start = 0; start < rows.size(); start += kBatchRows<T>, encoded.clear()) {
    encodeAll<T>(encoded, Batch<T>(rows).slice(start));
    job.recordInput(encoded.view());
  }
}

}  // namespace detail

/// Starts MPI if there are several ranks, runs `body(Context&)` on every rank, and returns the
/// process's exit status: that of `body` if it returns one. An exception on any rank, or standard
/// output that could not be written, is reported once and gives 1 on all.
template <typename Body>
int run(int argc, char** argv, Body body) {
  return detail::runProgram(argc, argv, [&body](Context& context) -> int {
    if constexpr (std::is_void_v<std::invoke_result_t<Body&, Context&>>) {
      body(context);
      return 0;
    } else {
      return body(context);
    }
  });
}

template <typename T>
Rdd<T> Context::parallelize(std::vector<T> rows, int numPartitions) const {
  const auto all = std::make_shared<Buffer<T>>();
  all->generate(rows.size(), [&rows](std::size_t i) -> T { return std::move(rows[i]); });
  if constexpr (Encodable<T>) {
    if (isRoot()) detail::recordRows<T>(*job_, *all);
  }
  return Rdd<T>(slices(fmt::format("parallelize({} rows)", rows.size()), rows.size(), numPartitions,
                       [all](std::uint64_t first, std::size_t count) {
                         return streamOf(Batch<T>({all->data() + first, count}));
                       }));
}

template <typename F>
auto Context::onRoot(F work) const {
  using Result = std::invoke_result_t<F&>;
  const Call call{"a step on rank 0", hashBytes(asBytes(typeid(F).name()))};
  if constexpr (std::is_void_v<Result>) {
    job_->runLocal(call, [&] {
      if (isRoot()) work();
    });
  } else if constexpr (detail::travels<Result>()) {
    BufferWriter encoded;
    onRoot([&] { encode(encoded, work()); });
    const Bytes bytes = job_->comm().broadcast(call, encoded.view());
    job_->recordInput(bytes);
    Reader in(bytes);
    return decode<Result>(in);
  }
}

template <typename T>
Context Rdd<T>::context() const {
  return Context(node_->sharedJob());
}

}  // namespace iskra
