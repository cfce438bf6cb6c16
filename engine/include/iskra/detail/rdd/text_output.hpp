#pragma once

#include <sstream>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/rdd/output_files.hpp"

namespace iskra {
namespace io {

/// The shortest text that reads back as the same number, with ".0" after a whole one.
void appendNumber(std::string& text, double value);
void appendNumber(std::string& text, float value);
void appendNumber(std::string& text, std::int64_t value);
void appendNumber(std::string& text, std::uint64_t value);

/// Writes pairs and tuples as "(a,b)", lists as "[a,b]", and other types with their `<<`.
template <typename T>
void appendText(std::string& text, const T& value) {
  const auto appendItem = [&text, first = true](const auto& item) mutable {
    if (!std::exchange(first, false)) text += ',';
    appendText(text, item);
  };
  if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, char>) {
    text += value;
  } else if constexpr (std::is_same_v<T, bool>) {
    text += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    appendNumber(text, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value});
  } else if constexpr (std::is_same_v<T, double> || std::is_same_v<T, float>) {
    appendNumber(text, value);
  } else if constexpr (detail::kIsA<T, std::optional>) {
    if (value) return appendText(text, *value);
    text += "None";
  } else if constexpr (detail::Tuple<T>) {
    text += '(';
    std::apply([append = appendItem](const auto&... items) mutable { (append(items), ...); },
               value);
    text += ')';
  } else if constexpr (detail::List<T>) {
    text += '[';
    std::for_each(value.begin(), value.end(), appendItem);
    text += ']';
  } else {
    constexpr bool kPrints = requires(std::ostream& out) { out << value; };
    static_assert(kPrints, "Iskra: this type has no `operator<<`; map it to a string first.");
    std::ostringstream out;
    if constexpr (kPrints) out << value;
    text += out.view();
  }
}

}  // namespace io

template <typename T>
void Rdd<T>::saveAsTextFile(const std::string& folder, SaveOptions options) const {
  io::writeFolder(
      *node_, folder, options, "", [] { return std::string(); },
      [](AnyStream partition, io::ByteSink& file) {
        std::string text;
        for (const T& row : Stream<T>(std::move(partition))) {
          io::appendText(text, row);
          text += '\n';
          if (text.size() < kBatchBytes) continue;
          file.write(asBytes(text));
          text.clear();
        }
        file.write(asBytes(text));
      });
}

}  // namespace iskra
