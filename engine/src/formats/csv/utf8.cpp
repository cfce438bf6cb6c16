#include <simdjson.h>

#include <boost/nowide/utf/utf.hpp>

#include "formats/csv/row_reader.hpp"

namespace iskra::io::csv {

std::optional<std::size_t> findInvalidUtf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  // The quick check cannot say where a fault is, and the last line may end within a character.
  const std::string_view lines = text.substr(0, text.find_last_of("\r\n") + 1);
  const bool linesAreValid =
      simdjson::validate_utf8(lines) && lines.find('\0') == std::string_view::npos;
  for (const char* cursor = linesAreValid ? lines.end() : text.begin(); cursor != text.end();) {
    const char* const start = cursor;
    const utf::code_point point = utf::utf_traits<char>::decode(cursor, text.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete)
      return start - text.begin();
  }
  return std::nullopt;
}

}  // namespace iskra::io::csv
