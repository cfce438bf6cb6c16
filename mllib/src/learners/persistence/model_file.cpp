#include "learners/persistence/model_file.hpp"

#include "iskra/detail/store/atomic_output.hpp"
#include "iskra/mllib/model_marker.hpp"
#include "learners/persistence/base64.hpp"

namespace iskra::ml {
namespace {

constexpr std::string_view kFormat = "iskra-model";
constexpr int kVersion = 3;

// The JSON library is slow on long strings, so all data stands on the last line, where it can be
// written and cut out directly. In the model, each piece is replaced by its length.
constexpr const char* kDataKey = "$data";
constexpr std::string_view kDataStart = ",\n\"data\":\"";
constexpr std::string_view kDataEnd = "\"}\n";

void forEachPiece(Json& json, FunctionRef<void(Json&)> use) {
  if (json.contains(kDataKey)) return use(json[kDataKey]);
  if (!json.is_structured()) return;
  for (Json& part : json) forEachPiece(part, use);
}

std::string checksumOf(std::string model, std::string_view data) {
  return fmt::format("{:016x}", hashBytes(asBytes(model.append(data))));
}

// Printing or comparing JSON recurses, so depth has to be bounded before either.
Json parseShallow(const std::string& text) {
  constexpr int kDeepest = 64;
  int depth = 0;
  bool inString = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '\\') ++i;
    if (next == '"') inString = !inString;
    if (!inString) depth += next == '[' || next == '{' ? 1 : next == ']' || next == '}' ? -1 : 0;
    if (depth > kDeepest) return nullptr;
  }
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace

void saveModel(const Context& context, const std::string& path, std::string_view kind,
               FunctionRef<Json()> describe, bool overwrite) {
  context.onRoot([&] {
    if (!overwrite) checkReplaceable(path, kModelMarker, "a model");
    Json model = describe();
    std::string data;
    forEachPiece(model, [&](Json& piece) {
      const auto& text = piece.get_ref<const std::string&>();
      data += text;
      piece = text.size();
    });
    const std::string body = model.dump();
    const std::string head =
        fmt::format(R"({{"format":"{}","version":{},"kind":"{}","checksum":"{}","model":{}{})",
                    kFormat, kVersion, kind, checksumOf(body, data), body, kDataStart);
    writeFileAtomically(path, data.insert(0, head).append(kDataEnd));
  });
}

void parseModel(const std::string& path, const std::string& text, std::string_view kind,
                FunctionRef<void(const Json&)> read) {
  const std::size_t cut = text.ends_with(kDataEnd) ? text.find(kDataStart) : std::string::npos;
  Json file =
      cut != std::string::npos ? parseShallow(text.substr(0, cut) + '}') : parseShallow(text);
  const std::string name = printable(path);
  if (!file.is_object() || file["format"] != kFormat) {
    fail("{} is not an Iskra model, or is truncated; restore it or save the model again", name);
  }
  if (!file["version"].is_number_integer() || file["version"] < 1 || file["version"] > kVersion) {
    fail("{} has model format version {}, but this Iskra reads up to version {}; upgrade Iskra",
         name, inQuotes(file["version"].dump()), kVersion);
  }
  if (file["kind"] != kind) {
    fail("{} holds a {}, not a \"{}\"; load it as that", name, printable(file["kind"].dump()),
         kind);
  }
  try {
    const std::string data =
        cut != std::string::npos
            ? text.substr(cut + kDataStart.size(),
                          text.size() - cut - kDataStart.size() - kDataEnd.size())
            : file.value("data", "");
    if (file["checksum"] != checksumOf(file["model"].dump(), data))
      fail("its checksum does not match");
    Reader pieces(asBytes(data));
    if (!data.empty())
      forEachPiece(file["model"], [&](Json& piece) { piece = asText(pieces.take(piece)); });
    read(file["model"]);
  } catch (const std::exception& error) {
    fail("{} was edited or damaged ({}); restore it or save the model again", name,
         printable(error.what()));
  }
}

int integerFrom(const Json& json) {
  const auto value = json.get<double>();
  if (!json.is_number_integer() || std::abs(value) > std::numeric_limits<int>::max()) {
    fail("{} should be a whole number", value);
  }
  return static_cast<int>(value);
}

Json bytesToJson(ByteView bytes) { return Json::object({{kDataKey, toBase64(bytes)}}); }

Bytes bytesFrom(const Json& json) {
  return fromBase64(json.at(kDataKey).get_ref<const std::string&>());
}

}  // namespace iskra::ml
