#include <boost/nowide/convert.hpp>
#include <locale>

#include "frame/kernels.hpp"
#include "io/scalars.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {
namespace {

using std::int64_t;
using Text = std::string_view;

std::string changeCase(Text text, bool toUpper) {
  static const std::locale kUnicode("C.UTF-8");
  static const auto& kLetters = std::use_facet<std::ctype<wchar_t>>(kUnicode);
  std::wstring wide = boost::nowide::widen(text.data(), text.size());
  toUpper ? kLetters.toupper(wide.data(), wide.data() + wide.size())
          : kLetters.tolower(wide.data(), wide.data() + wide.size());
  return boost::nowide::narrow(wide);
}

Text withoutLeading(Text text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(' ')));
}
Text withoutTrailing(Text text) { return text.substr(0, text.find_last_not_of(' ') + 1); }

Text charactersOf(Text text, int64_t position, int64_t count) {
  const auto length = static_cast<int64_t>(io::countCharacters(text));
  constexpr int64_t kFar = int64_t{1} << 40;
  const int64_t first = position > 0   ? std::min(position, kFar) - 1
                        : position < 0 ? length + std::max(position, -kFar)
                                       : 0;
  const auto offsetOf = [&](int64_t index) {
    return io::characterOffset(text,
                               static_cast<std::size_t>(std::clamp<int64_t>(index, 0, length)));
  };
  const std::size_t start = offsetOf(first);
  return text.substr(start, offsetOf(first + std::clamp<int64_t>(count, 0, kFar)) - start);
}

std::vector<Text> piecesOf(Text text, Text separator) {
  std::vector<Text> pieces;
  for (std::size_t end = 0; !separator.empty() && (end = text.find(separator)) != Text::npos;
       text.remove_prefix(end + separator.size())) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

// Only the last % ever needs another try, so this takes at most the product of the lengths.
bool matchesLike(Text text, Text pattern) {
  std::optional<std::pair<Text, Text>> retry;
  const auto dropCharacter = [](Text& from) { from.remove_prefix(io::characterOffset(from, 1)); };
  while (!text.empty()) {
    const std::size_t escape = pattern.size() > 1 && pattern[0] == '\\' ? 1 : 0;
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
    } else if (pattern.starts_with('_')) {
      pattern.remove_prefix(1);
      dropCharacter(text);
    } else if (!pattern.empty() && pattern[escape] == text[0]) {
      pattern.remove_prefix(escape + 1);
      text.remove_prefix(1);
    } else if (retry) {
      dropCharacter(retry->first);
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == Text::npos;
}

Column joined(std::string_view function, const std::optional<std::string>& separator,
              const std::vector<Column>& columns) {
  std::vector<Column> texts;
  texts.reserve(columns.size());
  for (const Column& column : columns) texts.push_back(column.cast(DataType::kString));
  const auto kernel = [separator](std::span<const ColumnPtr> in, const RecordBatch& batch) {
    ColumnBuilder result(DataType::kString);
    std::string text;
    for (std::size_t row = 0; row < batch.rows; ++row, text.clear()) {
      std::size_t present = 0;
      for (const ColumnPtr& part : in) {
        if (part->isNull(row)) continue;
        if (present++ > 0 && separator) text += *separator;
        text += part->text(row);
      }
      separator || present == in.size() ? result.addText(text) : result.addNull();
    }
    return result.finish();
  };
  return detail::typedFunction(detail::callName(function, columns), DataType::kString, texts,
                               std::vector(texts.size(), DataType::kString), kernel);
}

}  // namespace

Column Column::contains(const Operand& text) const {
  return udf([](Text all, Text part) { return all.find(part) != Text::npos; }, "contains")(*this,
                                                                                           text);
}
Column Column::startsWith(const Operand& text) const {
  return udf([](Text all, Text part) { return all.starts_with(part); }, "startswith")(*this, text);
}
Column Column::endsWith(const Operand& text) const {
  return udf([](Text all, Text part) { return all.ends_with(part); }, "endswith")(*this, text);
}
Column Column::like(std::string pattern) const {
  return udf([pattern = std::move(pattern)](Text text) { return matchesLike(text, pattern); },
             "like")(*this);
}

namespace functions {

Column length(const Column& text) { return udf(&io::countCharacters, "length")(text); }
Column lower(const Column& text) {
  return udf([](Text value) { return changeCase(value, false); }, "lower")(text);
}
Column upper(const Column& text) {
  return udf([](Text value) { return changeCase(value, true); }, "upper")(text);
}
Column trim(const Column& text) {
  return ltrim(rtrim(text)).alias(detail::callName("trim", {text}));
}
Column ltrim(const Column& text) { return udf(&withoutLeading, "ltrim")(text); }
Column rtrim(const Column& text) { return udf(&withoutTrailing, "rtrim")(text); }

Column substring(const Column& text, int64_t position, int64_t count) {
  return udf(&charactersOf, "substring")(text, lit(position), lit(count));
}

Column instr(const Column& text, const std::string& part) {
  const auto find = [part](Text all) {
    const std::size_t offset = all.find(part);
    return offset == Text::npos ? 0 : io::countCharacters(all.substr(0, offset)) + 1;
  };
  return udf(find, "instr")(text);
}

Column replace(const Column& text, const std::string& from, const std::string& to) {
  const auto change = [from, to](Text all) {
    std::string result;
    for (const Text piece : piecesOf(all, from)) result.append(piece).append(to);
    result.resize(result.size() - to.size());
    return result;
  };
  return udf(change, "replace")(text);
}

Column splitPart(const Column& text, const std::string& separator, int64_t index) {
  if (index == 0) fail("splitPart: the index is 0; count from 1, or from -1 at the end");
  const auto pick = [separator, index](Text all) {
    const std::vector<Text> pieces = piecesOf(all, separator);
    const auto at = static_cast<std::size_t>(index > 0 ? index - 1 : std::ssize(pieces) + index);
    return at < pieces.size() ? pieces[at] : Text();
  };
  return udf(pick, "split_part")(text);
}

Column concat(const std::vector<Column>& columns) {
  return joined("concat", std::nullopt, columns);
}
Column concatWs(const std::string& separator, const std::vector<Column>& columns) {
  return joined("concat_ws", separator, columns);
}

}  // namespace functions
}  // namespace iskra
