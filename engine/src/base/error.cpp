#include "iskra/base/error.hpp"

#include <array>
#include <boost/nowide/utf/utf.hpp>

namespace iskra {

std::string printable(std::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string shown;
  for (const char* cursor = text.begin(); cursor != text.end();) {
    const char* const start = cursor;
    const utf::code_point point = utf::utf_traits<char>::decode(cursor, text.end());
    const bool invalid = point == utf::illegal || point == utf::incomplete;
    if (invalid) cursor = start + 1;
    if (point == '\n' || point == '\r' || point == '\t') {
      shown += point == '\n' ? "\\n" : point == '\r' ? "\\r" : "\\t";
    } else if (invalid || point < 0x20 || (point >= 0x7f && point < 0xa0)) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(cursor[-1]));
    } else {
      shown.append(start, cursor);
    }
  }
  return shown;
}

std::string inQuotes(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, kLongest)),
                     text.size() > kLongest ? "..." : "");
}

std::string formatBytes(std::size_t bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

}  // namespace iskra
