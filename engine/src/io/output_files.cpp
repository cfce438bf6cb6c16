#include "iskra/io/output_files.hpp"

#include <filesystem>

#include "iskra/base/key.hpp"
#include "rdd/hosts.hpp"
#include "rdd/recovery.hpp"

namespace iskra::io {
namespace {
namespace fs = std::filesystem;

bool holdsOnlyAnOutput(const fs::path& folder) {
  return fs::is_directory(folder) &&
         std::all_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
           const std::string name = entry.path().filename();
           return entry.is_regular_file() && (name == kSuccessFile || name.starts_with("part-"));
         });
}

void checkTarget(const std::string& folder, bool overwrite) {
  std::error_code ignored;
  if (!fs::exists(folder, ignored)) return;
  if (!overwrite) {
    fail("{} already exists; choose another path, or pass {{.overwrite = true}}",
         printable(folder));
  }
  if (!holdsOnlyAnOutput(folder)) {
    fail("{} holds more than a saved output, so it is not overwritten; choose another path",
         printable(folder));
  }
}

std::string partName(int partition, int partitions, Compression compression,
                     std::string_view extension) {
  // Wide enough that the order of the names is the order of the partitions.
  const std::size_t digits = std::max<std::size_t>(5, std::to_string(partitions - 1).size());
  return fmt::format("part-{:0{}}{}{}", partition, digits, extension,
                     compression == Compression::kGzip   ? ".gz"
                     : compression == Compression::kZstd ? ".zst"
                                                         : "");
}

/// Tells a file or folder from any other, and survives a rename.
std::uint64_t identityOf(const std::string& path) {
  const FileStatus status = FileStatus::of(path).value_or(FileStatus());
  return hashValue(status.inode, status.modified, status.size);
}

}  // namespace

// Files are synced many at a time, since the first to be waited for takes the others along.
void writeParts(detail::Node& node, std::string_view action, Compression compression,
                FunctionRef<File(int)> create, FunctionRef<void(int, AnyStream, ByteSink&)> write) {
  constexpr std::size_t kMostOpen = 64;
  std::vector<File> unsynced;
  node.scan(action, [&](int partition, AnyStream rows) {
    const auto sink = ByteSink::into(create(partition), compression);
    write(partition, std::move(rows), *sink);
    unsynced.emplace_back(sink->finish()).startSync();
    if (unsynced.size() < kMostOpen && partition != node.layout().owned().back()) return;
    for (File& file : std::exchange(unsynced, {})) file.sync();
  });
}

OutputStep::OutputStep(Context context, std::string target)
    : context_(std::move(context)),
      target_(std::move(target)),
      checkpoint_(context_.job(), "writing output", hashValue(target_)) {
  std::uint64_t written = 0;
  std::vector<std::int64_t> accumulators;
  if (!checkpoint_.restore(written, accumulators)) return;
  isDone_ = context_.onRoot([&] {
    const AtomicOutput clearsWhatWasLeft(target_);
    if (identityOf(target_) != written) return false;
    context_.job().recovery().noteOutput(target_);
    return true;
  });
  if (isDone_) context_.job().restoreTotals(accumulators);
}

void OutputStep::publish(FunctionRef<void()> finish) {
  const auto accumulators =
      context_.job().hasCheckpoints() ? context_.job().totals() : std::vector<std::int64_t>();
  context_.onRoot([&] {
    finish();
    if (!output_) return;
    context_.job().recovery().noteOutput(target_);
    checkpoint_.commit(identityOf(output_->draft()), accumulators);
    output_->publish();
  });
}

void writeFolder(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 std::string_view extension, FunctionRef<std::string()> manifest,
                 FunctionRef<void(AnyStream, ByteSink&)> writePartition) {
  const Context context(node.sharedJob());
  OutputStep output(context, folder);
  if (output.isDone()) return;
  // Before the lineage's shuffles run, so that a bad path costs no time.
  const std::string draft = context.onRoot([&] {
    checkTarget(folder, options.overwrite);
    std::error_code error;
    std::string path = output.start().draft();
    fs::create_directories(path, error);
    if (error)
      fail("cannot write {}: {}; choose a writable folder", printable(folder), error.message());
    return path;
  });
  context.job().hosts().checkShared(draft, "the output folder " + printable(folder));
  const int partitions = node.layout().size();
  const auto create = [&](std::string_view name) {
    return File::create(fmt::format("{}/{}", draft, name),
                        fmt::format("{}/{}", printable(folder), name));
  };
  writeParts(
      node, "save", options.compression,
      [&](int partition) {
        return create(partName(partition, partitions, options.compression, extension));
      },
      [&](int, AnyStream rows, ByteSink& file) { writePartition(std::move(rows), file); });
  output.publish([&] {
    File success = create(kSuccessFile);
    success.append(asBytes(manifest()));
    success.sync();
    File::open(draft).sync();
    checkTarget(folder, options.overwrite);
  });
}

}  // namespace iskra::io
