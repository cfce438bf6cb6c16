#include "base/text/scalars.hpp"
#include "expr/functions/text_kernels.hpp"
#include "expr/registry.hpp"

// Looking for one text in another.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using Text = std::string_view;

// Only the last % ever needs another try, so this takes at most the product of the lengths.
bool matchesLike(Text text, Text pattern) {
  std::optional<std::pair<Text, Text>> retry;
  const auto dropCharacter = [](Text& from) {
    from.remove_prefix(static_cast<signed char>(from[0]) >= 0 ? 1 : io::characterOffset(from, 1));
  };
  while (!text.empty()) {
    const std::size_t escape = pattern.size() > 1 && pattern[0] == '\\' ? 1 : 0;
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      retry = {text, pattern};
    } else if (pattern.starts_with('_')) {
      pattern.remove_prefix(1);
      dropCharacter(text);
    } else if (!pattern.empty() && pattern[escape] == text[0]) {
      pattern.remove_prefix(escape + 1);
      text.remove_prefix(1);
    } else if (retry) {
      dropCharacter(retry->first);
      // What follows the % can start only where its first letter is.
      if (const Text next = retry->second; !next.empty() && next[0] != '_' && next[0] != '\\')
        retry->first.remove_prefix(std::min(retry->first.find(next[0]), retry->first.size()));
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == Text::npos;
}

/// The longest run of a pattern that has nothing special in it.
std::string longestLiteral(Text pattern) {
  Text longest;
  for (std::size_t start = 0, end = 0; start < pattern.size(); start = end + 1) {
    end = std::min(pattern.find_first_of("%_\\", start), pattern.size());
    if (end - start > longest.size()) longest = pattern.substr(start, end - start);
  }
  return std::string(longest);
}

/// `value(text, offset of the first part in it)` for the texts that hold `part`, and 0 for the
/// rest.
template <typename Measure>
ColumnPtr whereFound(const Texts& texts, Text part, const DataType& type, const Measure& value) {
  if (part.empty()) return measureTexts(texts, type, [&](Text text) { return value(text, 0); });
  Buffer<std::int64_t> values(texts.size(), 0);
  forEachMatch(texts, part, [&](std::size_t index, std::size_t at) {
    const Text text = texts[index];
    values[index] = static_cast<std::int64_t>(
        value(text, static_cast<std::size_t>(texts.all().data() + at - text.data())));
    return false;
  });
  return makeColumn(type, std::move(values));
}

/// `search(texts, part, type)`, for a function of a text and one more.
template <typename Search>
Overload searching(DataType::Kind result, Search search) {
  return textOverload(
      result, {kString},
      [search](const Texts& texts, const std::vector<Value>& part, const DataType& type) {
        return search(texts, Text(part[0].get<std::string>()), type);
      });
}

/// Adds `test(text, part)` as `name`, with `search` as its faster form for a constant part.
template <typename Test, typename Search>
void addTest(Registry& registry, const std::string& name, std::string_view description, Test test,
             Search search) {
  registry.addOverload(
      name, description, [fast = searching(kBoolean, search)](const Arguments& arguments) {
        return arguments.size() == 2 && arguments.constant(1) != nullptr ? fast(arguments)
                                                                         : std::nullopt;
      });
  registry.add(name, description, test);
}

template <typename Test>
void addTest(Registry& registry, const std::string& name, std::string_view description, Test test) {
  addTest(registry, name, description, test,
          [test](const Texts& texts, Text part, const DataType& type) {
            return measureTexts(texts, type, [&](Text all) { return test(all, part); });
          });
}

}  // namespace

void addSearch(Registry& registry) {
  addTest(
      registry, "contains", "Whether the text holds the part.",
      [](Text all, Text part) noexcept { return all.find(part) != Text::npos; },
      [](const Texts& texts, Text part, const DataType& type) {
        return whereFound(texts, part, type, [](Text, std::size_t) { return true; });
      });
  addTest(registry, "startswith", "Whether the text starts with the part.",
          [](Text all, Text part) noexcept {
            return part.empty() || (!all.empty() && all[0] == part[0] && all.starts_with(part));
          });
  addTest(registry, "endswith", "Whether the text ends with the part.",
          [](Text all, Text part) noexcept { return all.ends_with(part); });
  registry
      .addOverload("like",
                   "Whether the text fits a pattern, in which % is any text, _ any character, and "
                   "\\ an escape.",
                   searching(kBoolean,
                             [](const Texts& texts, Text pattern, const DataType& type) {
                               return whereFound(texts, longestLiteral(pattern), type,
                                                 [&](Text text, std::size_t) {
                                                   return matchesLike(text, pattern);
                                                 });
                             }))
      .print = printedAs("{} LIKE {}");
  registry.addOverload("instr", "The position at which the part first is, or 0.",
                       searching(kInt32, [](const Texts& texts, Text part, const DataType& type) {
                         return whereFound(texts, part, type, [](Text all, std::size_t offset) {
                           return io::countCharacters(all.substr(0, offset)) + 1;
                         });
                       }));
}

}  // namespace iskra::expr
