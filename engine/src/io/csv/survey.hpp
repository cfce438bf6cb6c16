#pragma once

#include "io/csv/dialect.hpp"
#include "io/csv/kept_texts.hpp"
#include "io/csv/profile.hpp"

namespace iskra::io::csv {

/// The whole rows that start in one range of a file.
struct Extent {
  std::size_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::int64_t firstLine = 0;
  std::int64_t lines = 0;
  std::int64_t rows = 0;
  std::int64_t emptyRows = 0;
  std::optional<Fault> fault{};
  /// The line of its last row, if that starts with a word such as "Total".
  std::optional<std::int64_t> totalLine{};

  static auto fields(auto& self) {
    return std::tie(self.file, self.begin, self.end, self.firstLine, self.lines, self.rows,
                    self.emptyRows, self.fault, self.totalLine);
  }
};

struct Table {
  std::vector<InputFile> files;
  std::vector<Dialect> dialects;
  std::vector<std::string> names;
  std::string encoding;
  std::optional<std::string> nullValue;
  std::shared_ptr<KeptTexts> texts;

  RowReader open(std::size_t file, std::uint64_t begin, std::uint64_t end) const {
    return {texts->open(files[file], encoding, begin), begin, end, dialects[file].delimiter,
            names.size()};
  }
};

/// What one pass over all files shows: exactly where rows start, and what the columns hold.
struct Survey {
  /// Collective. Throws `Error` for the first fault in the files.
  Survey(const Context& context, const Table& table, const std::vector<Interest>& interests,
         int numPartitions);

  detail::LayoutPtr layout;
  /// By partition.
  std::vector<std::vector<Extent>> extents;
  std::vector<Profile> profiles;
};

}  // namespace iskra::io::csv
