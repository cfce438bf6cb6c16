#include "iskra/detail/rdd/object_file.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/rdd/file_splits.hpp"

namespace iskra::io {
namespace {

constexpr std::string_view kFormat = "iskra-objects";
constexpr int kVersion = 1;
constexpr std::string_view kExtension = ".bin";

struct FrameHeader {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t payloadHash = 0;
  /// Checked first, so that a damaged size is never allocated.
  std::uint64_t headerHash = 0;

  std::uint64_t hash() const {
    return hashBytes(std::as_bytes(std::span(this, 1)).first(3 * sizeof rows));
  }
};

std::vector<InputFile> listParts(const std::string& folder, const std::string& type) {
  const std::string path = fmt::format("{}/{}", folder, kSuccessFile);
  const auto manifest = nlohmann::json::parse(readFile(path), nullptr, false);
  const auto field = [&](const char* name) {
    return manifest.contains(name) ? manifest[name] : nullptr;
  };
  const auto count = field("partitions");
  if (field("format") != kFormat || !count.is_number_integer() || count < 1 ||
      count > kMaxPartitions) {
    fail("{} was not written by saveAsObjectFile; for text, use textFile", printable(folder));
  }
  if (field("version") != kVersion) {
    fail("{} has format version {}, but this Iskra reads version {}; upgrade Iskra",
         printable(folder), printable(field("version").dump()), kVersion);
  }
  if (field("type") != type) {
    fail("{} holds elements of type {}, not \"{}\"; load it as the type that was saved",
         printable(folder), printable(field("type").dump()), type);
  }
  std::vector<InputFile> parts = listFiles(folder);
  if (parts.size() != count) {
    fail("{} has {} files of data, but {} were saved; restore it or save it again",
         printable(folder), parts.size(), count.get<int>());
  }
  return parts;
}

}  // namespace

Stream<EncodedRows> readFrames(InputFile file) {
  const auto source = ByteSource::open(file, 0);
  const auto require = [&](bool intact) {
    if (!intact)
      fail("{} is truncated or damaged; restore it or save it again", printable(file.path));
  };
  const auto fill = [&](std::span<std::byte> bytes) {
    while (!bytes.empty()) {
      const std::size_t count = source->read(bytes);
      require(count > 0);
      bytes = bytes.subspan(count);
    }
  };
  Bytes payload;
  for (FrameHeader header;;) {
    fill(std::as_writable_bytes(std::span(&header, 1)));
    require(header.headerHash == header.hash());
    if (header.rows == 0) break;
    payload.resize(header.bytes);
    fill(payload);
    require(header.payloadHash == hashBytes(payload));
    const EncodedRows frame{payload, header.rows};
    co_yield Batch<EncodedRows>({&frame, 1});
  }
}

void FrameWriter::flush() {
  written_ += static_cast<std::int64_t>(rows_);
  FrameHeader header{std::exchange(rows_, 0), payload_.size(), hashBytes(payload_.view())};
  header.headerHash = header.hash();
  file_.write(std::as_bytes(std::span(&header, 1)));
  file_.write(payload_.view());
  payload_.clear();
}

void FrameWriter::finish() {
  if (rows_ > 0) flush();
  flush();
}

void saveObjects(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 const std::string& type, WriteFrames write) {
  const auto manifest = [&] {
    return nlohmann::json{{"format", kFormat},
                          {"version", kVersion},
                          {"type", type},
                          {"partitions", node.layout().size()}}
               .dump() +
           "\n";
  };
  writeFolder(node, folder, options, kExtension, manifest, [&](AnyStream rows, ByteSink& file) {
    FrameWriter frames(file);
    write(std::move(rows), frames);
    frames.finish();
  });
}

detail::NodePtr objectFileNode(const Context& context, const std::string& folder, std::string type,
                               DecodeFrames decode) {
  recordInputFiles(context, folder);
  const auto planner = [folder, type = std::move(type), decode](detail::Node& node) {
    const auto parts =
        findInputs(Context(node.sharedJob()), [&] { return listParts(folder, type); });
    return detail::Plan{detail::Layout::even(node.job(), static_cast<int>(parts.size())),
                        [parts, decode](int partition) {
                          return decode(readFrames(parts[static_cast<std::size_t>(partition)]));
                        }};
  };
  return std::make_shared<detail::Node>(context.sharedJob(),
                                        fmt::format("objectFile({})", printable(folder)), planner);
}

}  // namespace iskra::io
