#include "learners/persistence/base64.hpp"

#include <array>
#include <cstdint>

namespace iskra::ml {
namespace {

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr auto kValues = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::size_t i = 0; i < kDigits.size(); ++i)
    values[static_cast<unsigned char>(kDigits[i])] = static_cast<std::int8_t>(i);
  return values;
}();

/// Up to three bytes become one digit more.
[[gnu::always_inline]] inline void writeGroup(const std::byte* in, std::size_t count, char* out) {
  std::uint32_t group = 0;
  for (std::size_t i = 0; i < count; ++i)
    group |= std::to_integer<std::uint32_t>(in[i]) << (16 - 8 * i);
  for (std::size_t i = 0; i <= count; ++i) out[i] = kDigits[group >> (18 - 6 * i) & 63];
}

/// Up to four digits become one byte less. False if one is no digit.
[[gnu::always_inline]] inline bool readGroup(const char* in, std::size_t count, std::byte* out) {
  std::int32_t group = 0;
  for (std::size_t i = 0; i < count; ++i)
    group |= kValues[static_cast<unsigned char>(in[i])] << (18 - 6 * i);
  for (std::size_t i = 0; i + 1 < count; ++i)
    out[i] = static_cast<std::byte>(group >> (16 - 8 * i));
  return group >= 0;
}

}  // namespace

std::string toBase64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  char* out = text.data();
  for (; bytes.size() >= 3; bytes = bytes.subspan(3), out += 4) writeGroup(bytes.data(), 3, out);
  if (!bytes.empty()) writeGroup(bytes.data(), bytes.size(), out);
  return text;
}

Bytes fromBase64(std::string_view text) {
  Bytes bytes(text.size() / 4 * 3 + 3);
  std::byte* out = bytes.data();
  for (; text.size() >= 4 && readGroup(text.data(), 4, out); out += 3) text.remove_prefix(4);
  const std::size_t left = std::min(text.find_first_not_of(kDigits), text.size());
  if (left > 1 && readGroup(text.data(), left, out)) out += left - 1;
  bytes.truncate(static_cast<std::size_t>(out - bytes.data()));
  return bytes;
}

}  // namespace iskra::ml
