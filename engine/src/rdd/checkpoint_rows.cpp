#include <filesystem>
#include <numeric>

#include "iskra/detail/rdd/object_file.hpp"
#include "iskra/detail/runtime/checkpoint.hpp"
#include "runtime/recovery.hpp"

namespace iskra::io {
namespace {
namespace fs = std::filesystem;
using detail::Node;

/// Goes into the journal once all partitions are on disk.
struct Manifest {
  std::string name;
  int weight = 0;
  bool hashPartitioned = false;
  /// The position of each partition's first row, then the total.
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> accumulators;

  int partitions() const { return static_cast<int>(offsets.size()) - 1; }
  std::int64_t rowsOf(int partition) const {
    return offsets.begin()[partition + 1] - offsets.begin()[partition];
  }

  static auto fields(auto& self) {
    return std::tie(self.name, self.weight, self.hashPartitioned, self.offsets, self.accumulators);
  }
};

std::string folderOf(const Node& node, const Manifest& manifest) {
  return fmt::format("{}/{}", node.job().recovery().folder(), manifest.name);
}

std::string partOf(const std::string& folder, int partition) {
  return fmt::format("{}/part-{}", folder, partition);
}

Stream<EncodedRows> readPart(const std::string& folder, int partition) {
  const std::string path = partOf(folder, partition);
  return readFrames({path, File::open(path).size()});
}

/// Collective.
bool isIntact(Node& node, const Manifest& manifest) {
  const std::string folder = folderOf(node, manifest);
  const detail::LayoutPtr layout = detail::Layout::even(node.job(), manifest.partitions());
  try {
    node.job().runTasks(node.call("checking the checkpoint"), layout->owned(), [&](int partition) {
      std::int64_t rows = 0;
      for (const EncodedRows& frame : readPart(folder, partition))
        rows += static_cast<std::int64_t>(frame.rows);
      if (rows != manifest.rowsOf(partition)) fail("a part of the checkpoint has other rows");
    });
    return true;
  } catch (const Error&) {
    node.job().recovery().say(fmt::format(
        "warning: the checkpoint {} is damaged; its work is done again", printable(folder)));
    std::error_code ignored;
    if (node.job().rank() == 0) fs::remove_all(folder, ignored);
    return false;
  }
}

/// Tells the lineage, for as long as it lives, that it is read for a checkpoint.
class SavingRows {
 public:
  explicit SavingRows(detail::Job& job) : job_(job) { job_.isSavingRows = true; }
  SavingRows(const SavingRows&) = delete;
  ~SavingRows() { job_.isSavingRows = false; }

 private:
  detail::Job& job_;
};

/// Collective. `damaged` is what an earlier run saved, if anything.
Manifest saveParts(Node& node, WriteFrames write, const Manifest* damaged) {
  detail::Job& job = node.job();
  const SavingRows saving(job);
  const Context context(node.sharedJob());
  const Call call = node.call("checkpoint");
  Manifest manifest{job.fromRoot(call, "rows-" + uniqueName()),
                    node.layout().weight(),
                    node.plan().hashPartitioned,
                    std::vector<std::int64_t>(static_cast<std::size_t>(node.layout().size()) + 1),
                    {}};
  const std::string folder = folderOf(node, manifest);
  context.onRoot([&] { fs::create_directory(folder); });
  const auto create = [&](int partition) {
    const std::string path = partOf(folder, partition);
    return File::create(path, "the checkpoint " + printable(path));
  };
  writeParts(node, "checkpoint", Compression::kNone, create,
             [&](int partition, AnyStream rows, ByteSink& file) {
               FrameWriter frames(file);
               write(std::move(rows), frames);
               frames.finish();
               manifest.offsets[static_cast<std::size_t>(partition) + 1] = frames.rowsWritten();
             });
  job.comm().sumInPlace(call, manifest.offsets);
  std::partial_sum(manifest.offsets.begin(), manifest.offsets.end(), manifest.offsets.begin());
  // Released checkpoints before a damaged one are computed again, and must not count twice.
  if (damaged != nullptr) job.restoreTotals(damaged->accumulators);
  manifest.accumulators = job.totals();
  context.onRoot([&] { syncFolder(folder); });
  return manifest;
}

}  // namespace

bool checkpoint(Node& node, WriteFrames write, DecodeFrames decode) {
  if (node.checkpointed()) return true;
  detail::Job& job = node.job();
  if (!job.hasCheckpoints()) return false;
  const detail::Checkpoint step(job, "a checkpointed data set",
                                node.call("checkpoint").fingerprint);
  Manifest manifest;
  const Context context(node.sharedJob());
  detail::Recovery& recovery = job.recovery();
  const bool restored = step.restore(manifest);
  if (restored && job.fromRoot(node.call("checkpoint"),
                               context.isRoot() && recovery.hasReleased(manifest.name))) {
    job.restoreTotals(manifest.accumulators);
    node.markCheckpointed(std::nullopt, manifest.offsets);
    return true;
  }
  if (restored && isIntact(node, manifest)) {
    job.restoreTotals(manifest.accumulators);
  } else {
    manifest = saveParts(node, write, restored ? &manifest : nullptr);
    context.onRoot([&] {
      step.commit(manifest);
      recovery.releaseRows();
    });
  }
  if (detail::Lineage& saved = *node.lineage(); context.isRoot())
    recovery.noteRows(manifest.name, saved.checkpointNeeded = std::make_shared<bool>(saved.needed));
  node.markCheckpointed(
      detail::Plan{
          .layout = std::make_shared<detail::Layout>(
              job, detail::Layout::even(job, manifest.partitions())->owners(), manifest.weight),
          .read = [folder = folderOf(node, manifest),
                   decode](int partition) { return decode(readPart(folder, partition)); },
          .hashPartitioned = manifest.hashPartitioned,
          .count = [manifest](int partition) { return manifest.rowsOf(partition); }},
      manifest.offsets);
  return true;
}

}  // namespace iskra::io
