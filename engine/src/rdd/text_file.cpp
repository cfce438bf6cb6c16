#include "iskra/detail/rdd/file_splits.hpp"

namespace iskra {
namespace {

/// Reads the lines that start within a range of a file, through one small buffer.
class LineReader {
 public:
  LineReader(const io::InputFile& file, const io::FileRange& range, std::size_t longestLine)
      : path_(file.path),
        position_(range.begin > 0 ? range.begin - 1 : 0),
        end_(range.end),
        longestLine_(longestLine),
        source_(io::ByteSource::open(file, position_)) {
    // The line that the byte before the range belongs to is the previous range's.
    if (range.begin > 0) {
      skipLine();
      return;
    }
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    while (text_.size() < kByteOrderMark.size() && refill()) {
    }
    // Not counted in `position_`: the first line is this range's even if the mark fills the range.
    if (text_.starts_with(kByteOrderMark)) {
      text_.remove_prefix(kByteOrderMark.size());
      uncounted_ = kByteOrderMark.size();
    }
  }

  /// The line is valid until the next call.
  std::optional<std::string_view> next() {
    if (position_ >= end_) return std::nullopt;
    std::size_t length = lineLength();
    // A CR at the end of the buffer may be half of a CRLF.
    while (length + 1 >= text_.size() && refill()) length = lineLength();
    if (text_.empty()) return std::nullopt;
    const std::string_view line = text_.substr(0, length);
    consume(length + (text_.substr(length).starts_with("\r\n") ? 2 : 1));
    return line;
  }

 private:
  std::size_t lineLength() {
    if (!mayHoldReturn_) return std::min(text_.find('\n'), text_.size());
    // Each search is remembered, or a file with one kind of break would be scanned again and again.
    const auto distanceTo = [&](char wanted, const char*& found) {
      if (found == nullptr || found < text_.data())
        found = text_.data() + std::min(text_.find(wanted), text_.size());
      return static_cast<std::size_t>(found - text_.data());
    };
    return std::min(distanceTo('\n', nextFeed_), distanceTo('\r', nextReturn_));
  }

  void skipLine() {
    while (position_ < end_ && lineLength() == text_.size()) {
      consume(text_.size());
      if (!refill()) return;
    }
    next();
  }

  void consume(std::size_t count) {
    count = std::min(count, text_.size());
    text_.remove_prefix(count);
    position_ += count + std::exchange(uncounted_, 0);
  }

  bool refill() {
    const std::size_t kept = text_.size();
    if (kept > longestLine_) {
      Store::failToFit("a line of " + printable(path_), longestLine_,
                       "check that it is a text file");
    }
    if (kept > 0) std::memmove(buffer_.data(), text_.data(), kept);
    if (buffer_.size() < 2 * kept) buffer_.resize(2 * kept);
    const std::size_t added = source_->read(std::span(buffer_).subspan(kept));
    text_ = asText(ByteView(buffer_).first(kept + added));
    mayHoldReturn_ = text_.find('\r') != std::string_view::npos;
    nextFeed_ = nextReturn_ = nullptr;
    return added > 0;
  }

  const std::string& path_;
  std::uint64_t position_;
  std::uint64_t end_;
  std::size_t longestLine_;
  std::size_t uncounted_ = 0;
  std::unique_ptr<io::ByteSource> source_;
  Bytes buffer_ = Bytes(std::size_t{64} << 10);
  std::string_view text_;
  bool mayHoldReturn_ = false;
  const char* nextFeed_ = nullptr;
  const char* nextReturn_ = nullptr;
};

/// The strings are reused, so most lines cost no allocation.
Batch<std::string> readBatch(LineReader& reader, Buffer<std::string>& lines) {
  lines.resize(kBatchRows<std::string>);
  std::size_t count = 0;
  std::size_t bytes = 0;
  while (count < lines.size() && bytes < kBatchBytes) {
    const auto line = reader.next();
    if (!line) break;
    lines[count++] = *line;
    bytes += line->size();
  }
  if (bytes >= kBatchBytes) lines.truncate(count);
  return Batch<std::string>({lines.data(), count}, true);
}

class TextInput {
 public:
  TextInput(detail::Job& job, std::vector<io::InputFile> files, int numPartitions)
      : splits_(job, std::move(files), numPartitions), longestLine_(job.store().workingLimit()) {}

  const detail::LayoutPtr& layout() const { return splits_.layout; }

  Stream<std::string> read(int partition) const {
    Buffer<std::string> lines;
    for (const io::FileRange& range : splits_.partitions[static_cast<std::size_t>(partition)]) {
      LineReader reader(splits_.files[range.file], range, longestLine_);
      while (const Batch<std::string> batch = readBatch(reader, lines)) co_yield batch;
    }
  }

  std::int64_t count(int partition) const {
    std::int64_t lines = 0;
    for (const io::FileRange& range : splits_.partitions[static_cast<std::size_t>(partition)]) {
      for (LineReader reader(splits_.files[range.file], range, longestLine_); reader.next();)
        ++lines;
    }
    return lines;
  }

 private:
  io::FileSplits splits_;
  std::size_t longestLine_;
};

}  // namespace

Rdd<std::string> Context::textFile(const std::string& path, int numPartitions) const {
  detail::checkPartitions("textFile", numPartitions);
  io::recordInputFiles(*this, path);
  const auto planner = [=](detail::Node& node) -> detail::Plan {
    auto files = io::findInputs(Context(node.sharedJob()), [&] { return io::listTextFiles(path); });
    const auto input =
        std::make_shared<const TextInput>(node.job(), std::move(files), numPartitions);
    return {.layout = input->layout(),
            .read = [input](int partition) { return input->read(partition); },
            .count = [input](int partition) { return input->count(partition); }};
  };
  return Rdd<std::string>(
      std::make_shared<detail::Node>(job_, fmt::format("textFile({})", printable(path)), planner,
                                     static_cast<std::uint64_t>(numPartitions)));
}

}  // namespace iskra
