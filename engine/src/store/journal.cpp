#include "store/journal.hpp"

#include <filesystem>

#include "iskra/base/codec.hpp"
#include "iskra/base/error.hpp"
#include "iskra/detail/store/atomic_output.hpp"

// A file is its heading, then each state's key, progress, length and bytes, then a checksum of it
// all.
namespace iskra::detail {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view kHeading = "iskra-checkpoint 1\n";
constexpr std::string_view kPrefix = "states-";

void removeIfLast(std::shared_ptr<const std::string> file) {
  std::error_code ignored;
  if (file.use_count() == 1) fs::remove(*file, ignored);
}

}  // namespace

Journal::Journal(std::string folder) : folder_(std::move(folder)) {
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    if (!path.filename().native().starts_with(kPrefix)) continue;
    std::error_code ignored;
    try {
      if (index(path, asBytes(readFile(path)))) continue;
    } catch (const Error&) {
      if (!fs::exists(path, ignored)) continue;  // Another run has replaced it.
    }
    damaged_.push_back(path);
    fs::remove(path, ignored);
  }
}

bool Journal::index(const std::string& path, ByteView content) {
  constexpr std::size_t kChecksum = sizeof(std::uint64_t);
  if (content.size() < kHeading.size() + kChecksum || !asText(content).starts_with(kHeading))
    return false;
  const ByteView body = content.first(content.size() - kChecksum);
  if (Reader end(content.last(kChecksum)); decode<std::uint64_t>(end) != hashBytes(body))
    return false;

  auto file = std::make_shared<const std::string>(path);
  for (Reader in(body.subspan(kHeading.size())); in.remaining() > 0;) {
    Place& known = saved_[decode<std::uint64_t>(in)];
    const auto progress = decode<std::int64_t>(in);
    const ByteView state = in.take(in.readLength());
    if (known.file && known.progress > progress) continue;
    removeIfLast(std::move(known.file));
    known = {file, progress, static_cast<std::size_t>(state.data() - body.data()), state.size()};
  }
  removeIfLast(std::move(file));
  return true;
}

std::optional<Bytes> Journal::find(std::uint64_t key) const {
  const auto found = saved_.find(key);
  if (found == saved_.end()) return std::nullopt;
  Bytes state(found->second.size);
  try {
    File::open(*found->second.file).read(found->second.offset, state);
  } catch (const Error&) {
    return std::nullopt;  // Another run of this job has replaced it.
  }
  return state;
}

void Journal::put(std::uint64_t key, std::int64_t progress, ByteView state) {
  (pending_[key] = {progress, {}}).second.append(state);
}

void Journal::flush() {
  BufferWriter content;
  content.write(kHeading.data(), kHeading.size());
  for (const auto& [key, state] : std::exchange(pending_, {})) {
    encode(content, key);
    encode(content, state);
  }
  encode(content, hashBytes(content.view()));
  const std::string path = fmt::format("{}/{}{}", folder_, kPrefix, uniqueName());
  writeFileAtomically(path, asText(content.view()));
  index(path, content.view());
}

}  // namespace iskra::detail
