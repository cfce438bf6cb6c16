#include "iskra/detail/rdd/sort_order.hpp"

#include <boost/endian/conversion.hpp>

namespace iskra::detail {

std::uint64_t textWord(std::string_view text, std::string_view prefix) {
  if (!prefix.empty() && !text.starts_with(prefix)) return text < prefix ? 0 : ~std::uint64_t{0};
  text.remove_prefix(prefix.size());
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  if (text.size() >= sizeof(std::uint64_t)) return boost::endian::load_big_u64(bytes);
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < text.size(); ++i) word |= std::uint64_t{bytes[i]} << (56 - 8 * i);
  return word;
}

}  // namespace iskra::detail
