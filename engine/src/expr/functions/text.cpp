#include <boost/nowide/convert.hpp>
#include <locale>

#include "base/text/scalars.hpp"
#include "frame/text_kernels.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {

Column detail::textFunction(const std::string& name, DataType type, const Column& text,
                            std::function<ColumnPtr(const Texts&)> compute) {
  const auto kernel = [compute = std::move(compute)](std::span<const ColumnPtr> in,
                                                     const RecordBatch& batch) {
    ColumnPtr column = in[0];
    // A dictionary that is larger than the batch is mostly of other rows.
    if (column->texts->size() > 2 * batch.rows) {
      ColumnBuilder used(DataType::kString);
      used.addFrom(*column, rowRange(0, batch.rows));
      column = used.finish();
    }
    ColumnPtr result = compute(*column->texts);
    if (!column->codes.empty()) result = gather(result, column->codes);
    if (!column->hasNulls()) return result;
    ColumnData withNulls = *result;
    withNulls.nulls = column->nulls;
    // Each of these functions makes an empty text of an empty one.
    return result->type == DataType::kString ? share(std::move(withNulls))
                                             : finishColumn(std::move(withNulls));
  };
  return typedFunction(name, type, {text}, {DataType::kString}, kernel, false);
}

namespace {
using namespace detail;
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

Column inCase(std::string_view name, const Column& text, bool toUpper) {
  return textFunction(
      callName(name, {text}), DataType::kString, text, [toUpper](const Texts& texts) {
        Texts changed = texts;
        char* const letters = changed.editable().data();
        simd::fill(letters, texts.bytes(), [letters, first = toUpper ? 'a' : 'A'](std::size_t i) {
          constexpr char kCaseBit = 'a' - 'A';
          return static_cast<char>(
              letters[i] ^
              (static_cast<unsigned char>(letters[i] - first) <= 'z' - 'a' ? kCaseBit : 0));
        });
        if (isAscii(texts)) return textColumn(std::move(changed));
        return mapTexts(changed, [&](Text value, Texts& out) {
          io::countCharacters(value) == value.size() ? out.append(value)
                                                     : out.append(changeCase(value, toUpper));
        });
      });
}

/// A text function whose result is a part of its argument: `pick(text, whether all texts are
/// ASCII)`.
template <typename Pick>
Column partOf(const std::string& name, const Column& text, Pick pick) {
  return textFunction(name, DataType::kString, text, [pick](const Texts& texts) {
    return mapTexts(texts, [&, ascii = isAscii(texts)](Text value, Texts& out) {
      out.append(pick(value, ascii), texts.limit());
    });
  });
}

Text withoutLeading(Text text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(' ')));
}
Text withoutTrailing(Text text) { return text.substr(0, text.find_last_not_of(' ') + 1); }

Text charactersOf(Text text, bool ascii, int64_t position, int64_t count) {
  const auto length = static_cast<int64_t>(ascii ? text.size() : io::countCharacters(text));
  constexpr int64_t kFar = int64_t{1} << 40;
  const int64_t first = position > 0   ? std::min(position, kFar) - 1
                        : position < 0 ? length + std::max(position, -kFar)
                                       : 0;
  const auto offsetOf = [&](int64_t index) {
    const auto characters = static_cast<std::size_t>(std::clamp<int64_t>(index, 0, length));
    return ascii ? characters : io::characterOffset(text, characters);
  };
  const std::size_t start = offsetOf(first);
  return text.substr(start, offsetOf(first + std::clamp<int64_t>(count, 0, kFar)) - start);
}

/// Pieces count from 1, or from -1 at the end.
Text pieceOf(Text text, Text separator, int64_t index) {
  const auto endOfPiece = [&](Text rest) {
    return separator.empty()       ? Text::npos
           : separator.size() == 1 ? rest.find(separator[0])
                                   : rest.find(separator);
  };
  if (index < 0) {
    index += 2;
    for (Text rest = text; endOfPiece(rest) != Text::npos; ++index)
      rest.remove_prefix(endOfPiece(rest) + separator.size());
  }
  for (; index > 0; --index) {
    const std::size_t end = endOfPiece(text);
    if (index == 1) return text.substr(0, end);
    if (end == Text::npos) break;
    text.remove_prefix(end + separator.size());
  }
  return text.substr(0, 0);
}

ColumnPtr replaceAll(const Texts& texts, Text from, Text to) {
  const Text all = texts.all();
  const std::string padded = std::string(to).append(Texts::kSlack, ' ');
  Texts out;
  out.reserve(texts.size(), texts.bytes() + Texts::kSlack);
  std::size_t done = 0;
  const auto copyUpTo = [&](std::size_t end) {
    out.append(all.substr(done, end - done), all.end());
    done = end;
  };
  const auto finishBefore = [&](std::size_t index) {
    for (; out.size() < index; out.end()) copyUpTo(texts.ends()[out.size()]);
  };
  if (!from.empty()) {
    forEachMatch(texts, from, [&](std::size_t index, std::size_t at) {
      finishBefore(index);
      copyUpTo(at);
      out.append(Text(padded).substr(0, to.size()), padded.data() + padded.size());
      done += from.size();
      return true;
    });
  }
  finishBefore(texts.size());
  out.shrink();
  return textColumn(std::move(out));
}

Column joined(std::string_view function, const std::optional<std::string>& separator,
              const std::vector<Column>& columns) {
  std::vector<Column> texts;
  texts.reserve(columns.size());
  for (const Column& column : columns) texts.push_back(column.cast(DataType::kString));
  const auto kernel = [separator](std::span<const ColumnPtr> in, const RecordBatch& batch) {
    const ColumnData shape =
        separator || in.empty() ? ColumnData() : withNullsOf(DataType::kString, in);
    std::size_t bytes = Texts::kSlack;
    for (const ColumnPtr& part : in)
      bytes += (part->texts->bytes() / part->texts->size() + 2) * batch.rows;
    Texts out;
    out.reserve(batch.rows, bytes);
    for (std::size_t row = 0; row < batch.rows; ++row, out.end()) {
      bool first = true;
      for (const ColumnPtr& part : in) {
        if (part->isNull(row) || shape.isNull(row)) continue;
        if (!std::exchange(first, false) && separator) out.append(*separator);
        out.append(part->text(row), part->texts->limit());
      }
    }
    out.shrink();
    return textColumn(std::move(out), shape.nulls);
  };
  return typedFunction(callName(function, columns), DataType::kString, texts,
                       std::vector(texts.size(), DataType::kString), kernel, false);
}

}  // namespace

namespace functions {

Column length(const Column& text) {
  return textFunction(callName("length", {text}), DataType::kInteger, text, [](const Texts& texts) {
    return isAscii(texts)
               ? measureTexts(texts, DataType::kInteger, [](Text value) { return value.size(); })
               : measureTexts(texts, DataType::kInteger, io::countCharacters);
  });
}

Column lower(const Column& text) { return inCase("lower", text, false); }
Column upper(const Column& text) { return inCase("upper", text, true); }

Column trim(const Column& text) {
  return partOf(callName("trim", {text}), text,
                [](Text value, bool) { return withoutLeading(withoutTrailing(value)); });
}
Column ltrim(const Column& text) {
  return partOf(callName("ltrim", {text}), text,
                [](Text value, bool) { return withoutLeading(value); });
}
Column rtrim(const Column& text) {
  return partOf(callName("rtrim", {text}), text,
                [](Text value, bool) { return withoutTrailing(value); });
}

Column substring(const Column& text, int64_t position, int64_t count) {
  return partOf(
      callName("substring", {text, lit(position), lit(count)}), text,
      [=](Text value, bool ascii) { return charactersOf(value, ascii, position, count); });
}

Column replace(const Column& text, const std::string& from, const std::string& to) {
  return textFunction(callName("replace", {text}), DataType::kString, text,
                      [from, to](const Texts& texts) { return replaceAll(texts, from, to); });
}

Column splitPart(const Column& text, const std::string& separator, int64_t index) {
  if (index == 0) fail("splitPart: the index is 0; count from 1, or from -1 at the end");
  return partOf(callName("split_part", {text}), text,
                [separator, index](Text value, bool) { return pieceOf(value, separator, index); });
}

Column concat(const std::vector<Column>& columns) {
  return joined("concat", std::nullopt, columns);
}
Column concatWs(const std::string& separator, const std::vector<Column>& columns) {
  return joined("concat_ws", separator, columns);
}

}  // namespace functions
}  // namespace iskra
