#include "base/text/scalars.hpp"
#include "frame/text_kernels.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {
namespace {
using namespace detail;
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
template <typename Value>
ColumnPtr whereFound(const Texts& texts, Text part, DataType type, const Value& value) {
  if (part.empty()) return measureTexts(texts, type, [&](Text text) { return value(text, 0); });
  Buffer<std::int64_t> values(texts.size(), 0);
  forEachMatch(texts, part, [&](std::size_t index, std::size_t at) {
    const Text text = texts[index];
    values[index] = static_cast<std::int64_t>(
        value(text, static_cast<std::size_t>(texts.all().data() + at - text.data())));
    return false;
  });
  return integerColumn(std::move(values), type);
}

/// `test(text, part)`. If the part is a constant, `withConstant(texts, part)` does it for all at
/// once.
template <typename Test, typename WithConstant>
Column search(const std::string& name, const Column& text, const Operand& part, Test test,
              WithConstant withConstant) {
  if (part.constant().type() != DataType::kString) return udf(test, name)(text, part);
  return textFunction(callName(name, {text, part}), DataType::kBoolean, text,
                      [withConstant, wanted = part.constant().as<std::string>()](
                          const Texts& texts) { return withConstant(texts, wanted); });
}

template <typename Test>
Column search(const std::string& name, const Column& text, const Operand& part, Test test) {
  return search(name, text, part, test, [test](const Texts& texts, Text wanted) {
    return measureTexts(texts, DataType::kBoolean, [&](Text all) { return test(all, wanted); });
  });
}

}  // namespace

Column Column::contains(const Operand& text) const {
  return search(
      "contains", *this, text, [](Text all, Text part) { return all.find(part) != Text::npos; },
      [](const Texts& texts, Text part) {
        return whereFound(texts, part, DataType::kBoolean, [](Text, std::size_t) { return true; });
      });
}

Column Column::startsWith(const Operand& text) const {
  return search("startswith", *this, text, [](Text all, Text part) {
    return part.empty() || (!all.empty() && all[0] == part[0] && all.starts_with(part));
  });
}

Column Column::endsWith(const Operand& text) const {
  return search("endswith", *this, text, [](Text all, Text part) { return all.ends_with(part); });
}

Column Column::like(std::string pattern) const {
  return textFunction(callName("like", {*this}), DataType::kBoolean, *this,
                      [pattern, literal = longestLiteral(pattern)](const Texts& texts) {
                        return whereFound(
                            texts, literal, DataType::kBoolean,
                            [&](Text text, std::size_t) { return matchesLike(text, pattern); });
                      });
}

Column functions::instr(const Column& text, const std::string& part) {
  return textFunction(
      callName("instr", {text}), DataType::kInteger, text, [part](const Texts& texts) {
        return whereFound(texts, part, DataType::kInteger, [](Text all, std::size_t offset) {
          return io::countCharacters(all.substr(0, offset)) + 1;
        });
      });
}

}  // namespace iskra
