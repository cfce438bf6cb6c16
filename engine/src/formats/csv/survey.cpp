#include "formats/csv/survey.hpp"

#include <ranges>

#include "formats/csv/guess/lines.hpp"
#include "formats/csv/guess/totals.hpp"

// A range cannot tell from its own bytes whether it starts inside quotes. So a rank guesses that
// its first range starts at the next line, and the guess is checked against where the range before
// it really ended. Wrong guesses are read again until none is left.
namespace iskra::io::csv {
namespace {

/// Those of the whole rows, then those of the short ones if there are any.
using Profiles = std::array<std::vector<Profile>, 2>;

void merge(Profiles& all, const Profiles& more) {
  for (std::size_t kind = 0; kind < all.size(); ++kind) {
    all[kind].resize(std::max(all[kind].size(), more[kind].size()));
    for (std::size_t column = 0; column < more[kind].size(); ++column)
      all[kind][column].merge(more[kind][column]);
  }
}

void forEachExample(Profiles& profiles, FunctionRef<void(Example&)> use) {
  for (std::vector<Profile>& columns : profiles) {
    for (Profile& profile : columns) profile.forEachExample(use);
  }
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
    isConfirmed_.resize(ranges_.size());
    confirmed_[0].resize(table.names.size());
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
      for (const std::size_t index : rangesOf(partition)) {
        if (byPartition[static_cast<std::size_t>(partition)].emplace_back(*extents_[index]).fault)
          return byPartition;
      }
    }
    return byPartition;
  }

  /// Collective, after `settle`.
  Profiles mergeProfiles() {
    for (const auto& [index, profiles] : tentative_) merge(confirmed_, profiles);
    forEachExample(confirmed_, [&](Example& example) {
      example.line += extents_[example.file]->firstLine;
      example.file = ranges_[example.file].file;
    });
    return job_.mergeOverRanks(call_, std::move(confirmed_), merge);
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

  RowRules rulesFor(std::size_t file) const {
    RowRules rules = table_.rulesFor(file);
    rules.setsShortRowsApart = true;
    if (!table_.options.quoting) {
      rules.mayBeSeveralRows = [this, file](std::string_view row) {
        return mayBeSeveralRows(row, table_.dialects[file], table_.nullValues);
      };
    }
    return rules;
  }

  void read(std::size_t index, std::optional<std::uint64_t> begin) {
    const FileRange& range = ranges_[index];
    isConfirmed_[index] =
        begin && (range.begin <= table_.dialects[range.file].dataOffset || isConfirmed_[index - 1]);
    tentative_.erase(index);
    if (begin && *begin >= range.end) {
      extents_[index] = Extent{range.file, *begin, *begin};
      return;
    }
    RowReader reader =
        table_.open(range.file, begin.value_or(range.begin - 1), range.end, rulesFor(range.file));
    if (!begin) reader.skipLine();
    Extent& extent = extents_[index].emplace(Extent{range.file, reader.position()});
    Profiles profiles;
    Profiler profiler(table_.nullValues);
    const auto add = [&](const Rows& rows, std::vector<Profile>& columns) {
      if (rows.size() == 0) return;
      columns.resize(table_.names.size());
      profiler.add(rows, interests_, columns);
      extent.rows += static_cast<std::int64_t>(rows.size());
    };
    try {
      while (reader.next()) {
        add(reader.rows(), profiles[0]);
        add(reader.shortRows(), profiles[1]);
        extent.totalOffset = findPossibleTotal(reader, table_.dialects[range.file]);
      }
    } catch (const Fault& fault) {
      extent.fault = fault;
    }
    extent.end = reader.position();
    extent.lines = reader.lines();
    extent.odd = reader.irregularities();
    job_.counters().rows += extent.rows;
    forEachExample(profiles, [index](Example& example) { example.file = index; });
    isConfirmed_[index] ? merge(confirmed_, profiles)
                        : void(tentative_[index] = std::move(profiles));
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

  /// Numbers the lines for as far as each extent starts where it should, or up to a fault.
  bool chained() {
    for (std::size_t index = 0; index < ranges_.size(); ++index) {
      Extent& extent = *extents_[index];
      if (knownBegin(index) != extent.begin) return false;
      extent.firstLine = ranges_[index].begin == 0
                             ? table_.dialects[extent.file].dataLine
                             : extents_[index - 1]->firstLine + extents_[index - 1]->lines;
      if (extent.fault) break;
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
  /// For each range, whether its start is certain, because this rank has read its file up to there.
  std::vector<bool> isConfirmed_;
  /// The profiles of this rank's ranges. Those of confirmed ranges are merged at once. The others
  /// are kept by index, since a wrong start means reading the range again. Until the lines are
  /// numbered, an example's `file` holds the index of its range.
  Profiles confirmed_;
  std::map<std::size_t, Profiles> tentative_;
};

}  // namespace

Survey::Survey(const Context& context, const Table& table, const std::vector<Interest>& interests) {
  const FileSplits splits(
      context.job(), table.files, table.options.numPartitions,
      {.wholeFiles = !table.options.encoding.empty(), .smallestBytes = table.names.size() * 2048});
  Surveyor surveyor(context.job(), table, interests, splits);
  layout = splits.layout;
  extents = surveyor.settle();
  if (const Extent& last = *allExtents().back(); last.fault) {
    Fault fault = *last.fault;
    fault.line += last.firstLine;
    error = table.explain(last.file, fault);
    return;
  }
  Profiles merged = surveyor.mergeProfiles();
  profiles = std::move(merged[0]);
  shortProfiles = std::move(merged[1]);
}

std::vector<const Extent*> Survey::allExtents() const {
  std::vector<const Extent*> all;
  for (const std::vector<Extent>& partition : extents) {
    for (const Extent& extent : partition) all.push_back(&extent);
  }
  return all;
}

}  // namespace iskra::io::csv
