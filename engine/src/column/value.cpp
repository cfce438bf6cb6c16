#include "iskra/frame/value.hpp"

#include <array>
#include <numeric>
#include <ostream>

#include "base/text/scalars.hpp"
#include "iskra/frame/column_data.hpp"

namespace iskra {
namespace {

constexpr std::array<std::string_view, 8> kTypeNames{"void",   "boolean", "integer",   "double",
                                                     "string", "date",    "timestamp", "vector"};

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

std::string_view typeName(DataType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

DataType parseTypeName(std::string_view name) {
  using enum DataType;
  constexpr std::array<std::pair<std::string_view, DataType>, 12> kNames{
      {{"boolean", kBoolean},
       {"bool", kBoolean},
       {"integer", kInteger},
       {"int", kInteger},
       {"bigint", kInteger},
       {"long", kInteger},
       {"double", kDouble},
       {"float", kDouble},
       {"string", kString},
       {"text", kString},
       {"date", kDate},
       {"timestamp", kTimestamp}}};
  for (const auto& [known, type] : kNames) {
    if (sameName(name, known)) return type;
  }
  fail("there is no type {}; use integer, double, boolean, date, timestamp or string",
       inQuotes(name));
}

std::string Value::toString() const {
  if (isNull()) return "NULL";
  return std::string(constantColumn(*this, type(), 1)->toTexts()->text(0));
}

void Value::failAs(DataType wanted) const {
  fail("the value {} is of type {}, not {}; check isNull() and type() first", inQuotes(toString()),
       typeName(type()), typeName(wanted));
}

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << value.toString(); }

bool sameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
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
    if (found) fail("two columns are named {}; give one another name with alias", inQuotes(name));
    found = index;
  }
  return found;
}

std::size_t Schema::indexOf(std::string_view name) const {
  if (const auto index = find(name)) return *index;
  fail("there is no column {}; {}", inQuotes(name), suggest(name, names()));
}

std::vector<std::string> Schema::names() const {
  std::vector<std::string> all(size());
  std::ranges::transform(*this, all.begin(), &Field::name);
  return all;
}

std::size_t Schema::put(Field field) {
  const std::size_t index = find(field.name).value_or(size());
  resize(std::max(size(), index + 1));
  (*this)[index] = std::move(field);
  return index;
}

const Value& Row::operator[](std::string_view name) const {
  if (!schema_)
    fail("this row does not know its columns' names; use a position instead of {}", inQuotes(name));
  return at(schema_->indexOf(name));
}

}  // namespace iskra
