#include <iconv.h>

#include <cerrno>

#include "base/text/scalars.hpp"
#include "formats/csv/row_reader.hpp"

namespace iskra::io::csv {
namespace {

/// Python's spelling of this one is common, and iconv does not know it.
std::string iconvName(const std::string& encoding) {
  return encoding == "latin-1" ? "latin1" : encoding;
}

class Transcoder final : public ByteSource {
 public:
  Transcoder(const InputFile& file, const std::string& encoding)
      : path_(file.path),
        encoding_(encoding),
        source_(ByteSource::open(file, 0)),
        converter_(iconv_open("UTF-8", iconvName(encoding).c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      fail("the encoding {} is unknown; use a name such as latin1, windows-1252 or utf-16",
           inQuotes(encoding));
    }
  }
  Transcoder(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(converter_); }

  std::size_t read(std::span<std::byte> buffer) override {
    while (ready_.empty() && convertMore()) {
    }
    const std::size_t count = std::min(buffer.size(), ready_.size());
    std::copy_n(ready_.begin(), count, buffer.begin());
    ready_ = ready_.subspan(count);
    return count;
  }

 private:
  bool convertMore() {
    const std::size_t added = source_->read(std::span(input_).subspan(left_));
    left_ += added;
    if (left_ == 0) return false;
    auto* in = reinterpret_cast<char*>(input_.data());
    auto* out = reinterpret_cast<char*>(output_.data());
    std::size_t room = output_.size();
    const bool stopped =
        iconv(converter_, &in, &left_, &out, &room) == static_cast<std::size_t>(-1);
    ready_ = ByteView(output_).first(output_.size() - room);
    line_ += std::ranges::count(asText(ready_), '\n');
    if (stopped && (errno == EILSEQ || (errno == EINVAL && added == 0))) {
      fail("{}, line {}: the text is not {}; give the file's real encoding", printable(path_),
           line_, inQuotes(encoding_));
    }
    std::memmove(input_.data(), in, left_);
    return true;
  }

  std::string path_;
  std::string encoding_;
  std::unique_ptr<ByteSource> source_;
  iconv_t converter_;
  Bytes input_ = Bytes(kBatchBytes / 4);
  Bytes output_ = Bytes(kBatchBytes);
  std::size_t left_ = 0;
  ByteView ready_;
  std::int64_t line_ = 1;
};

}  // namespace

std::unique_ptr<ByteSource> openText(const InputFile& file, const std::string& encoding,
                                     std::uint64_t offset) {
  if (encoding.empty() && file.packing == Packing::kPlain) return ByteSource::open(file, offset);
  auto source =
      encoding.empty() ? ByteSource::open(file, 0) : std::make_unique<Transcoder>(file, encoding);
  for (Bytes skipped(kBatchBytes); offset > 0;) {
    const std::size_t count =
        source->read(std::span(skipped).first(std::min<std::size_t>(offset, kBatchBytes)));
    offset = count > 0 ? offset - count : 0;
  }
  return source;
}

std::int64_t countLineBreaks(std::string_view text) {
  std::int64_t count = text.ends_with('\r') || text.ends_with('\n') ? 1 : 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    count += static_cast<int>(text[i - 1] == '\n') |
             (static_cast<int>(text[i - 1] == '\r') & static_cast<int>(text[i] != '\n'));
  }
  return count;
}

void Cell::readAny(std::string& unescaped, CsvQuoting quoting) {
  text = trimSpaces(text);
  if (text.size() < 2 || text.front() != '"' || text.back() != '"' || quoting == CsvQuoting::kNone)
    return;
  const std::string_view inner = text.substr(1, text.size() - 2);
  const char escape = quoting == CsvQuoting::kBackslash ? '\\' : '"';
  if (inner.find('"') != std::string_view::npos ||
      (escape != '"' && inner.find(escape) != std::string_view::npos)) {
    unescaped.clear();
    for (std::size_t i = 0; i < inner.size(); ++i) {
      if (inner[i] == '"' || inner[i] == escape) {
        const bool escapes =
            i + 1 < inner.size() && (inner[i + 1] == '"' || inner[i + 1] == inner[i]);
        // With a lone quote inside, the outer ones do not enclose the cell.
        if (!escapes && inner[i] == '"') return;
        i += escapes ? 1 : 0;
      }
      unescaped += inner[i];
    }
    text = unescaped;
  } else {
    text = inner;
  }
  quoted = true;
}

}  // namespace iskra::io::csv
