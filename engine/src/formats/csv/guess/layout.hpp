#pragma once

#include "formats/csv/table.hpp"

namespace iskra::io::csv {

/// Local: looks at the start of a file. `header` and `quoting` stand in for the table's options,
/// since other files may have settled them. Adds what it skipped or assumed to `notes`.
Dialect guessLayout(const Table& table, const InputFile& file, std::optional<bool> header,
                    std::optional<CsvQuoting> quoting, Names& notes);

}  // namespace iskra::io::csv
