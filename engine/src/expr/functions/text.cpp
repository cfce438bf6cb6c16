#include "base/text/scalars.hpp"
#include "column/text_reader.hpp"
#include "expr/functions/text_kernels.hpp"
#include "expr/registry.hpp"
#include "iskra/detail/base/unicode.hpp"

// Functions that make a text of others. Lengths and positions count characters, from 1.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using std::int64_t;
using Text = std::string_view;
using Constants = const std::vector<Value>&;

Overload inCase(bool toUpper) {
  return textOverload(kString, {}, [toUpper](const Texts& texts, Constants, const DataType&) {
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
      io::countCharacters(value) == value.size()
          ? out.append(value)
          : out.append(toUpper ? upperCase(value) : lowerCase(value));
    });
  });
}

/// The part `pick(text)` of each text.
template <typename Pick>
ColumnPtr partsOf(const Texts& texts, Pick pick) {
  return mapTexts(texts, [&](Text value, Texts& out) { out.append(pick(value), texts.limit()); });
}

template <typename Pick>
Overload trimming(Pick pick) {
  return textOverload(kString, {}, [pick](const Texts& texts, Constants, const DataType&) {
    return partsOf(texts, pick);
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

ColumnPtr lengths(const Texts& texts, Constants, const DataType& type) {
  return isAscii(texts) ? measureTexts(texts, type, [](Text value) { return value.size(); })
                        : measureTexts(texts, type, io::countCharacters);
}

ColumnPtr substrings(const Texts& texts, Constants range, const DataType&) {
  return partsOf(texts, [ascii = isAscii(texts), position = range[0].get<int64_t>(),
                         count = range[1].get<int64_t>()](Text value) {
    return charactersOf(value, ascii, position, count);
  });
}

std::optional<Signature> splitting(const Arguments& arguments) {
  const auto pieces = [](const Texts& texts, Constants which, const DataType&) {
    const int64_t index = which[1].get<int64_t>();
    if (index == 0) fail("split_part: the index is 0; count from 1, or from -1 at the end");
    return partsOf(texts, [separator = Text(which[0].get<std::string>()), index](Text value) {
      return pieceOf(value, separator, index);
    });
  };
  auto signature = textOverload(kString, {kString, kInteger}, pieces)(arguments);
  if (signature)
    signature->isFallible = arguments.constant(2) == nullptr || *arguments.constant(2) == Value(0);
  return signature;
}

/// With `hasSeparator`, that is the first argument, and other nulls are skipped.
Overload joining(bool hasSeparator) {
  const auto kernel = [hasSeparator](Inputs in, const RecordBatch& batch) {
    Mask validity = validityOf(hasSeparator ? in.first(1) : in);
    std::size_t bytes = Texts::kSlack;
    std::vector<detail::TextReader> parts;
    for (const ColumnPtr& part : in) {
      const Texts& texts = *part->strings().texts;
      bytes += (texts.bytes() / texts.size() + 2) * batch.rows;
      parts.emplace_back(*part);
    }
    Texts out;
    out.reserve(batch.rows, bytes);
    const auto write = [&](std::size_t row) {
      bool first = true;
      for (std::size_t i = hasSeparator ? 1 : 0; i < parts.size(); ++i) {
        if (in[i]->isNull(row)) continue;
        if (!std::exchange(first, false) && hasSeparator) out.append(parts[0][row]);
        out.append(parts[i][row], parts[i].limit());
      }
      out.end();
    };
    visitRows(batch.rows, validity, write, [&] { out.end(); });
    out.shrink();
    return textColumn(std::move(out), std::move(validity));
  };
  return [=](const Arguments& arguments) -> std::optional<Signature> {
    if (hasSeparator && arguments.size() == 0) return std::nullopt;
    return Signature{.parameters = std::vector<DataType>(arguments.size(), kString),
                     .result = kString,
                     .kernel = kernel,
                     .propagatesNulls = !hasSeparator};
  };
}

}  // namespace

void addText(Registry& registry) {
  registry.addOverload("length", "The number of characters, or of bytes in a binary.",
                       textOverload(kInt32, {}, lengths));
  registry.add("length", "", [](const Binary& value) noexcept {
    return static_cast<std::int32_t>(value.bytes.size());
  });
  registry.addOverload("lower", "The text in small letters.", inCase(false));
  registry.addOverload("upper", "The text in capitals.", inCase(true));
  registry.addOverload("trim", "The text without spaces at either end.",
                       trimming([](Text value) { return withoutLeading(withoutTrailing(value)); }));
  registry.addOverload("ltrim", "The text without spaces at its start.",
                       trimming([](Text value) { return withoutLeading(value); }));
  registry.addOverload("rtrim", "The text without spaces at its end.",
                       trimming([](Text value) { return withoutTrailing(value); }));
  registry.addOverload(
      "substring",
      "So many characters from a position, which counts from the end if it is negative.",
      textOverload(kString, {kInteger, kInteger}, substrings));
  registry.addOverload("replace", "The text with each of one part replaced by another.",
                       textOverload(kString, {kString, kString},
                                    [](const Texts& texts, Constants parts, const DataType&) {
                                      return replaceAll(texts, parts[0].get<std::string>(),
                                                        parts[1].get<std::string>());
                                    }));
  registry.addOverload("split_part",
                       "One of the pieces between separators, or an empty text if there are fewer.",
                       splitting);
  registry.addOverload("concat", "The texts, one after another.", joining(false));
  registry.addOverload("concat_ws",
                       "The texts that are not null, with the first argument between them.",
                       joining(true));
  registry.add("repeat", "The text, so many times over.", [](Texts& out, Text text, int64_t count) {
    if (!text.empty() && count > INT32_MAX / std::ssize(text))
      fail("the text would pass 2 GiB; repeat it less often");
    for (int64_t i = 0; i < count && !text.empty(); ++i) out.append(text);
  });
}

}  // namespace iskra::expr
