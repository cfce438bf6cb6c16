#include "iskra/detail/base/unicode.hpp"

#include <utf8proc.h>

#include <boost/algorithm/string/trim_all.hpp>
#include <cstdlib>
#include <memory>

#include "iskra/base/error.hpp"

namespace iskra {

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
