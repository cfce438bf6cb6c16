#pragma once

#include <string>
#include <string_view>

namespace iskra {

/// The same for all UTF-8 texts that differ only in letter case, Unicode form, or the spaces around
/// and between their words.
std::string caselessForm(std::string_view text);

/// By Unicode's full rules, in no language: "ß" becomes "SS". Bytes that are not UTF-8 stay.
std::string upperCase(std::string_view text);
std::string lowerCase(std::string_view text);

}  // namespace iskra
