#include "io/csv/survey.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

// A range cannot tell from its own bytes whether it starts inside quotes. So a rank guesses that
// its first range starts at the next line, and the guess is checked against where the range before
// it really ended. Wrong guesses are read again until none is left.
namespace iskra::io::csv {
namespace {

std::optional<std::int64_t> totalLineOf(const RowReader& reader) {
  std::string unescaped;
  const std::string_view first = Cell(reader.column(0).raw(reader.rows() - 1), unescaped).text;
  for (const char* word : {"total", "totals", "total:", "grand total", "sum"}) {
    if (boost::iequals(first, word)) return reader.lineOf(reader.rows() - 1);
  }
  return std::nullopt;
}

class Surveyor {
 public:
  Surveyor(detail::Job& job, const Table& table, const std::vector<Interest>& interests,
           const FileSplits& splits)
      : job_(job), table_(table), interests_(interests), splits_(splits) {
    for (const auto& ranges : splits.partitions) {
      firstRanges_.push_back(ranges_.size());
      ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
    }
    firstRanges_.push_back(ranges_.size());
    extents_.resize(ranges_.size());
    profiles_.resize(ranges_.size());
  }

  /// Collective.
  std::vector<std::vector<Extent>> settle() {
    do {
      job_.runTasks(call_, splits_.layout->owned(), [&](int partition) {
        for (const std::size_t index : rangesOf(partition)) {
          const std::optional<std::uint64_t> begin = knownBegin(index);
          if (!extents_[index] || (begin && *begin != extents_[index]->begin)) read(index, begin);
        }
      });
      shareExtents();
    } while (!chained());

    std::vector<std::vector<Extent>> byPartition(splits_.partitions.size());
    for (int partition = 0; partition < splits_.layout->size(); ++partition) {
      for (const std::size_t index : rangesOf(partition))
        byPartition[static_cast<std::size_t>(partition)].push_back(*extents_[index]);
    }
    return byPartition;
  }

  /// Collective, after `settle`. Ranks hold consecutive ranges, so their order is the files'.
  std::vector<Profile> mergeProfiles() const {
    std::vector<Profile> own(table_.names.size());
    for (std::size_t index = 0; index < ranges_.size(); ++index) {
      for (std::size_t column = 0; column < profiles_[index].size(); ++column) {
        own[column].merge(profiles_[index][column],
                          std::pair(ranges_[index].file, extents_[index]->firstLine));
      }
    }
    return job_.mergeOverRanks(call_, std::move(own),
                               [](std::vector<Profile>& all, const std::vector<Profile>& later) {
                                 for (std::size_t column = 0; column < all.size(); ++column)
                                   all[column].merge(later[column]);
                               });
  }

 private:
  std::ranges::iota_view<std::size_t, std::size_t> rangesOf(int partition) const {
    return {firstRanges_[static_cast<std::size_t>(partition)],
            firstRanges_[static_cast<std::size_t>(partition) + 1]};
  }

  std::optional<std::uint64_t> knownBegin(std::size_t index) const {
    const FileRange& range = ranges_[index];
    const std::uint64_t dataOffset = table_.dialects[range.file].dataOffset;
    if (range.begin <= dataOffset) return dataOffset;
    const std::optional<Extent>& before = extents_[index - 1];
    return before && !before->fault ? std::optional(before->end) : std::nullopt;
  }

  void read(std::size_t index, std::optional<std::uint64_t> begin) {
    const FileRange& range = ranges_[index];
    std::vector<Profile>& profiles = profiles_[index];
    profiles.assign(table_.names.size(), {});
    if (begin && *begin >= range.end) {
      extents_[index] = Extent{range.file, *begin, *begin};
      return;
    }
    RowReader reader = table_.open(range.file, begin.value_or(range.begin - 1), range.end);
    if (!begin) reader.skipLine();
    Extent& extent = extents_[index].emplace(Extent{range.file, reader.position()});
    Profiler profiler(table_.dialects[range.file].delimiter, table_.nullValue);
    try {
      while (reader.next()) {
        extent.rows += static_cast<std::int64_t>(reader.rows());
        extent.totalLine = totalLineOf(reader);
        profiler.add(reader, interests_, profiles);
      }
    } catch (const Fault& fault) {
      extent.fault = fault;
    }
    extent.end = reader.position();
    extent.lines = reader.lines();
    extent.emptyRows = reader.emptyRows();
    job_.counters().rows += extent.rows;
  }

  void shareExtents() {
    BufferWriter own;
    for (const int partition : splits_.layout->owned()) {
      for (const std::size_t index : rangesOf(partition))
        encode(own, std::pair(index, extents_[index]));
    }
    const Gathered all = job_.comm().allGather(call_, own.view());
    for (Reader in(all.bytes); in.remaining() > 0;)
      decodeInto(in, extents_[decode<std::size_t>(in)]);
  }

  /// Numbers the lines for as far as each extent starts where it should, and reports a fault there.
  bool chained() {
    for (std::size_t index = 0; index < ranges_.size(); ++index) {
      Extent& extent = *extents_[index];
      if (knownBegin(index) != extent.begin) return false;
      extent.firstLine = ranges_[index].begin == 0
                             ? table_.dialects[extent.file].dataLine
                             : extents_[index - 1]->firstLine + extents_[index - 1]->lines;
      if (!extent.fault) continue;
      extent.fault->line += extent.firstLine;
      report(*extent.fault, table_.files[extent.file].path, table_.names);
    }
    return true;
  }

  detail::Job& job_;
  const Table& table_;
  const std::vector<Interest>& interests_;
  const FileSplits& splits_;
  Call call_{"readCsv", splits_.partitions.size()};
  std::vector<FileRange> ranges_;
  std::vector<std::size_t> firstRanges_;
  std::vector<std::optional<Extent>> extents_;
  /// Only for this rank's ranges.
  std::vector<std::vector<Profile>> profiles_;
};

}  // namespace

Survey::Survey(const Context& context, const Table& table, const std::vector<Interest>& interests,
               int numPartitions) {
  const FileSplits splits(
      context.job(), table.files, numPartitions,
      {.wholeFiles = !table.encoding.empty(), .smallestBytes = table.names.size() * 2048});
  Surveyor surveyor(context.job(), table, interests, splits);
  layout = splits.layout;
  extents = surveyor.settle();
  profiles = surveyor.mergeProfiles();
}

}  // namespace iskra::io::csv
