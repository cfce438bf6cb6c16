#include "iskra/column/schema.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "iskra/detail/base/unicode.hpp"

namespace iskra {
namespace {

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace =
          std::exchange(diagonal, costs[j]) + (lower(letter) != lower(b[j - 1]) ? 1 : 0);
      costs[j] = std::min({replace, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

bool sameName(std::string_view a, std::string_view b) {
  const auto [x, y] = std::ranges::mismatch(a, b, {}, lower, lower);
  if (x == a.end() || y == b.end()) return x == a.end() && y == b.end();
  return ((*x | *y) & 0x80) != 0 && lowerCase(a) == lowerCase(b);
}

std::string suggest(std::string_view name, const Names& known) {
  constexpr std::size_t kCompared = 64;
  constexpr std::size_t kListed = 12;
  const auto distance = [&](std::string_view other) {
    return editDistance(name.substr(0, kCompared), other.substr(0, kCompared));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return "there are none";
  if (2 * distance(*nearest) <= std::max(name.size(), nearest->size()))
    return fmt::format("did you mean {}?", inQuotes(*nearest));
  std::string list = "choose from";
  for (std::size_t i = 0; i < std::min(known.size(), kListed); ++i)
    list += (i > 0 ? ", " : " ") + inQuotes(known[i]);
  return known.size() > kListed ? fmt::format("{} and {} more", list, known.size() - kListed)
                                : list;
}

std::optional<std::size_t> Schema::find(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t index = 0; index < size(); ++index) {
    if (!sameName((*this)[index].name, name)) continue;
    if (found) detail::failAmbiguous(name);
    found = index;
  }
  return found;
}

std::size_t Schema::indexOf(std::string_view name) const {
  if (const auto index = find(name)) return *index;
  detail::failUnknown(name, names());
}

Names Schema::names() const {
  Names all(size());
  std::ranges::transform(*this, all.begin(), &Field::name);
  return all;
}

namespace detail {

Schema schemaOf(const Names& names, const std::vector<DataType>& types) {
  if (names.size() != types.size())
    fail("there are {} names for {} columns; give one for each", names.size(), types.size());
  Schema schema;
  for (std::size_t i = 0; i < names.size(); ++i) schema.push_back({names[i], types[i]});
  return schema;
}

void failAmbiguous(std::string_view name) {
  fail(
      "two columns are named {}; take it from its table, as in left[\"name\"], or give one another "
      "name with alias",
      inQuotes(name));
}

void failUnknown(std::string_view name, const Names& known) {
  fail("there is no column {}; {}", inQuotes(name), suggest(name, known));
}

}  // namespace detail
}  // namespace iskra
