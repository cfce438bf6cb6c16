#pragma once

#include <string>
#include <string_view>

#include "iskra/base/buffer.hpp"

/// RFC 4648, with padding. Boost's public iterators for it are too slow for a large forest.
namespace iskra::ml {

std::string toBase64(ByteView bytes);

/// Reads up to the first character that is no digit.
Bytes fromBase64(std::string_view text);

}  // namespace iskra::ml
