#pragma once

#include <string_view>

namespace iskra::cli {

/// Whether a spreadsheet might run a cell with this text.
bool looksLikeFormula(std::string_view text);

}  // namespace iskra::cli
