#include "iskra/io/output_files.hpp"

#include <filesystem>

#include "iskra/store/atomic_output.hpp"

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

}  // namespace

void writeFolder(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 std::string_view extension, FunctionRef<std::string()> manifest,
                 FunctionRef<void(AnyStream, ByteSink&)> writePartition) {
  const Context context(node.sharedJob());
  // Before the lineage's shuffles run, so that a taken path costs no time.
  context.onRoot([&] { checkTarget(folder, options.overwrite); });
  const int partitions = node.layout().size();

  std::optional<AtomicOutput> output;
  const std::string draft = context.onRoot([&] {
    std::error_code error;
    fs::create_directories(output.emplace(folder).draft(), error);
    if (error)
      fail("cannot write {}: {}; choose a writable folder", printable(folder), error.message());
    return output->draft();
  });
  const auto create = [&](std::string_view name) {
    return File::create(fmt::format("{}/{}", draft, name),
                        fmt::format("{}/{}", printable(folder), name));
  };
  node.scan("save", [&](int partition, AnyStream rows) {
    const auto file =
        ByteSink::into(create(partName(partition, partitions, options.compression, extension)),
                       options.compression);
    writePartition(std::move(rows), *file);
    file->finish();
  });
  context.onRoot([&] {
    File success = create(kSuccessFile);
    success.append(asBytes(manifest()));
    success.sync();
    File::open(draft).sync();
    checkTarget(folder, options.overwrite);
    output->publish();
  });
}

}  // namespace iskra::io
