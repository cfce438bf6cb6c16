#include "iskra/detail/rdd/text_output.hpp"

#include <fmt/compile.h>

#include "base/text/scalars.hpp"

namespace iskra::io {
namespace {

template <typename T>
void appendFormatted(std::string& text, T value) {
  std::array<char, 32> digits{};
  const std::string_view written(digits.data(),
                                 fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  text += written;
  if (std::is_floating_point_v<T> && written.find_first_of(".en") == std::string::npos)
    text += ".0";
}

}  // namespace

void appendNumber(std::string& text, double value) { appendFormatted(text, value); }
void appendNumber(std::string& text, float value) { appendFormatted(text, value); }
void appendNumber(std::string& text, std::int64_t value) {
  std::array<char, kLongestScalar> digits{};
  text.append(digits.data(),
              static_cast<std::size_t>(writeInteger(digits.data(), value) - digits.data()));
}

void appendNumber(std::string& text, std::uint64_t value) { appendFormatted(text, value); }

}  // namespace iskra::io
