#include "iskra/detail/base/unicode.hpp"

#include <utf8proc.h>

#include <array>
#include <boost/algorithm/string/trim_all.hpp>
#include <cstdlib>
#include <memory>
#include <vector>

#include "iskra/base/error.hpp"

namespace iskra {
namespace {

using Letter = utf8proc_int32_t;

/// A byte that is not UTF-8 is its negative.
std::vector<Letter> lettersOf(std::string_view text) {
  std::vector<Letter> letters;
  while (!text.empty()) {
    const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const utf8proc_ssize_t size =
        utf8proc_iterate(bytes, std::ssize(text), &letters.emplace_back());
    if (size < 0) letters.back() = -Letter{*bytes};
    text.remove_prefix(size < 0 ? 1 : static_cast<std::size_t>(size));
  }
  return letters;
}

void append(std::string& text, Letter letter) {
  if (letter < 0) return text.push_back(static_cast<char>(-letter));
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
}

/// The letters that one with no single counterpart in the other case is spelled with, or none.
std::vector<Letter> expansionOf(Letter letter) {
  std::vector<Letter> folded(4);
  const auto size = utf8proc_decompose_char(letter, folded.data(), std::ssize(folded),
                                            UTF8PROC_CASEFOLD, nullptr);
  folded.resize(size > 1 ? static_cast<std::size_t>(size) : 0);
  return folded;
}

/// Whether the first of `letters` that is no accent or apostrophe has a case.
bool startsCased(auto first, auto end) {
  for (; first != end && *first >= 0; ++first) {
    const utf8proc_category_t kind = utf8proc_category(*first);
    if (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LT) return true;
    if (kind != UTF8PROC_CATEGORY_MN && *first != '\'') break;
  }
  return false;
}

}  // namespace

std::string upperCase(std::string_view text) {
  std::string result;
  for (const Letter letter : lettersOf(text)) {
    const bool mayExpand = letter > 0x7F && utf8proc_category(letter) != UTF8PROC_CATEGORY_LU;
    const std::vector<Letter> parts = mayExpand ? expansionOf(letter) : std::vector<Letter>();
    if (parts.empty()) append(result, letter < 0 ? letter : utf8proc_toupper(letter));
    for (const Letter part : parts) append(result, utf8proc_toupper(part));
  }
  return result;
}

std::string lowerCase(std::string_view text) {
  const std::vector<Letter> letters = lettersOf(text);
  std::string result;
  for (auto at = letters.begin(); at != letters.end(); ++at) {
    if (*at == U'İ') {
      for (const Letter part : expansionOf(*at)) append(result, part);
    } else if (*at == U'Σ' && startsCased(std::reverse_iterator(at), letters.rend()) &&
               !startsCased(at + 1, letters.end())) {
      append(result, U'ς');
    } else {
      append(result, *at < 0 ? *at : utf8proc_tolower(*at));
    }
  }
  return result;
}

std::string caselessForm(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_STRIPCC));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  if (size < 0) fail("{} is not valid text: {}", inQuotes(text), utf8proc_errmsg(size));
  return boost::trim_all_copy(std::string(mapped, mapped + size), std::locale::classic());
}

}  // namespace iskra
