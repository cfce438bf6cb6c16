#include "iskra/detail/rdd/output_files.hpp"

#include <filesystem>

#include "iskra/detail/base/key.hpp"
#include "runtime/hosts.hpp"
#include "runtime/recovery.hpp"

namespace iskra::io {
namespace {
namespace fs = std::filesystem;

constexpr std::size_t kFewestDigits = 5;

/// Whether `partName` could have made it.
bool isPartName(std::string_view name) {
  constexpr std::string_view kPrefix = "part-";
  if (!name.starts_with(kPrefix)) return false;
  const std::size_t end =
      std::min(name.find_first_not_of("0123456789", kPrefix.size()), name.size());
  std::string_view extensions = name.substr(end);
  for (const std::string_view known : {".csv", ".bin", ".gz", ".zst"}) {
    if (extensions.starts_with(known)) extensions.remove_prefix(known.size());
  }
  return end >= kPrefix.size() + kFewestDigits && extensions.empty();
}

bool holdsOnlyAnOutput(const fs::path& folder) {
  return fs::is_directory(folder) && (fs::is_empty(folder) || fs::exists(folder / kSuccessFile)) &&
         std::all_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
           const std::string name = entry.path().filename();
           return entry.is_regular_file() && (name == kSuccessFile || isPartName(name));
         });
}

/// The file of an earlier output that the fewest can read, if there is one.
std::string mostPrivateIn(const std::string& folder) {
  std::error_code absent;
  const std::vector<fs::directory_entry> files(fs::directory_iterator(folder, absent), {});
  const auto found = std::ranges::min_element(files, {}, [](const fs::directory_entry& file) {
    return file.status().permissions() & (fs::perms::group_all | fs::perms::others_all);
  });
  return found == files.end() ? "" : found->path().native();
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
  const std::size_t digits = std::max(kFewestDigits, std::to_string(partitions - 1).size());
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
    const AtomicOutput& started = output.start();
    started.createFolder();
    return started.draft();
  });
  const std::string like =
      context.job().fromRoot({"save"}, context.isRoot() ? mostPrivateIn(folder) : "");
  context.job().hosts().checkShared(draft, "the output folder " + printable(folder));
  const int partitions = node.layout().size();
  const auto create = [&](std::string_view name) {
    return File::create(fmt::format("{}/{}", draft, name),
                        fmt::format("{}/{}", printable(folder), name), like);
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
    syncFolder(draft);
    checkTarget(folder, options.overwrite);
  });
}

}  // namespace iskra::io
