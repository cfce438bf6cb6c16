#pragma once

#include <string>
#include <string_view>

namespace iskra {

/// The same for all UTF-8 texts that differ only in letter case, Unicode form, or the spaces around
/// and between their words.
std::string caselessForm(std::string_view text);

}  // namespace iskra
