#pragma once

#include "formats/csv/profile.hpp"
#include "formats/csv/table.hpp"

namespace iskra::io::csv {

/// The whole rows that start in one range of a file. Its other lines count from `firstLine`.
struct Extent {
  std::size_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::int64_t firstLine = 0;
  std::int64_t lines = 0;
  std::int64_t rows = 0;
  Irregularities odd{};
  std::optional<Fault> fault{};
  /// The offset of its last row, if that `mayBeTotal`.
  std::optional<std::uint64_t> totalOffset{};

  static auto fields(auto& self) {
    return std::tie(self.file, self.begin, self.end, self.firstLine, self.lines, self.rows,
                    self.odd, self.fault, self.totalOffset);
  }
};

/// What one pass over all files shows: exactly where rows start, and what the columns hold.
struct Survey {
  /// Collective.
  Survey(const Context& context, const Table& table, const std::vector<Interest>& interests);

  /// In the order of the files.
  std::vector<const Extent*> allExtents() const;

  detail::LayoutPtr layout;
  /// By partition. They end with the first that has a fault.
  std::vector<std::vector<Extent>> extents;
  /// The message for that fault. With one, there are no profiles.
  std::optional<std::string> error;
  /// Of the rows that have all their cells, and of the others. The second is empty without any.
  std::vector<Profile> profiles;
  std::vector<Profile> shortProfiles;
};

}  // namespace iskra::io::csv
