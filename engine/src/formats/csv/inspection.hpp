#pragma once

#include "formats/csv/guess/types.hpp"
#include "formats/csv/survey.hpp"

namespace iskra::io::csv {

/// All that must be known of some files before their cells are converted.
struct Inspection {
  Table table;
  detail::LayoutPtr layout;
  /// By partition.
  std::vector<std::vector<Extent>> extents;
  TypeGuess types;
};

/// Collective: reads the files, says what it guessed, and throws `Error` for the first fault.
/// `folderKeys` are the columns that their folders add, which the options may name too.
Inspection inspect(const Context& context, const std::vector<InputFile>& files,
                   const CsvOptions& options, const Names& folderKeys);

}  // namespace iskra::io::csv
