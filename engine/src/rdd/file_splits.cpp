#include "iskra/detail/rdd/file_splits.hpp"

#include "io/byte_source.hpp"
#include "iskra/detail/base/key.hpp"
#include "runtime/hosts.hpp"
#include "runtime/recovery.hpp"

namespace iskra::io {

std::vector<InputFile> findInputs(const Context& context,
                                  FunctionRef<std::vector<InputFile>()> list) {
  detail::Job& job = context.job();
  std::vector<InputFile> files = context.onRoot([&] {
    std::vector<InputFile> found;
    const auto find = [&] { found = list(); };
    job.hosts().oneView() ? find() : detail::Hosts::naming(find);
    for (const InputFile& file : found) job.recovery().noteInput(file.path);
    return found;
  });
  std::vector<std::string> paths(files.size());
  std::ranges::transform(files, paths.begin(), &InputFile::path);
  if (job.hosts().oneView()) return files;
  // A host's copy has a status of its own. It is taken before the copies are compared, and rank 0's
  // is checked after, so that no change can slip between.
  for (std::size_t i = 0; i < files.size() && !context.isRoot(); ++i)
    files[i].status = FileStatus::of(paths[i]);
  job.hosts().checkSameInputs(paths);
  context.onRoot([&] {
    for (const InputFile& file : files) checkUnchanged(file, FileStatus::of(file.path));
  });
  return files;
}

void recordInputFiles(const Context& context, const std::string& path) {
  if (!context.isRoot()) return;
  BufferWriter encoded;
  try {
    encode(encoded, listFiles(path));
  } catch (const std::exception&) {
    // The files may yet appear, and nothing is known of them then. The first action reports it if
    // not.
    encode(encoded, uniqueName());
  }
  context.job().recordInput(encoded.view());
}

// The files are laid end to end and cut at equal distances.
FileSplits::FileSplits(const detail::Job& job, std::vector<InputFile> inputs, int numPartitions,
                       SplitRules rules)
    : files(std::move(inputs)) {
  constexpr std::uint64_t kUsualCompression = 4;
  const auto lengthOf = [](const InputFile& file) {
    return file.size * (file.packing == Packing::kPlain ? 1 : kUsualCompression);
  };
  std::uint64_t total = 0;
  for (const InputFile& file : files) total += lengthOf(file);
  const std::uint64_t most =
      std::bit_floor(std::clamp<std::uint64_t>(total / rules.smallestBytes, 1, kMaxPartitions));
  const int count = numPartitions > 0
                        ? numPartitions
                        : std::min(detail::partitionsForBytes(total), static_cast<int>(most));
  const auto cut = [&](int partition) { return detail::cutPoint(total, partition, count); };

  std::vector<std::vector<FileRange>> all(static_cast<std::size_t>(count));
  std::uint64_t start = 0;
  int partition = 0;
  const auto partitionAt = [&](std::uint64_t position) -> auto& {
    while (partition + 1 < count && cut(partition + 1) <= position) ++partition;
    return all[static_cast<std::size_t>(partition)];
  };
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::uint64_t end = start + lengthOf(files[index]);
    if (rules.wholeFiles || files[index].packing != Packing::kPlain) {
      partitionAt(start + (end - start) / 2)
          .push_back({index, 0, std::numeric_limits<std::uint64_t>::max()});
    } else {
      for (std::uint64_t position = start; position < end; position = cut(partition + 1)) {
        auto& ranges = partitionAt(position);
        ranges.push_back({index, position - start, std::min(end, cut(partition + 1)) - start});
      }
    }
    start = end;
  }

  const detail::LayoutPtr even = detail::Layout::even(job, count);
  std::vector<int> owners;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].empty() && (total > 0 || index > 0)) continue;
    owners.push_back(even->owners()[index]);
    partitions.push_back(std::move(all[index]));
  }
  layout = std::make_shared<detail::Layout>(job, std::move(owners), count);
}

}  // namespace iskra::io
