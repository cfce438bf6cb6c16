#pragma once

#include <fmt/core.h>
// Earlier versions have fmt::format in the header above, which compiles faster.
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace iskra {

/// A fault in a job's input or parameters. The message says where, what and how to fix it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws an `Error` with a formatted message.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// `text` with control characters and invalid UTF-8 escaped, so that a terminal only shows it.
std::string printable(std::string_view text);

/// A user's text for a message: printable, cut short if long, and in quotes.
std::string inQuotes(std::string_view text);

/// A size for a message, such as "1.5 GiB".
std::string formatBytes(std::size_t bytes);

}  // namespace iskra
