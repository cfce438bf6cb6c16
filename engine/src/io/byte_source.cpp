#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "iskra/io/input_files.hpp"

namespace iskra::io {
namespace {

class PlainSource final : public ByteSource {
 public:
  PlainSource(const InputFile& input, std::uint64_t offset)
      : file_(File::open(input.path)), size_(input.size), offset_(offset) {}

  // Only up to the size that all ranks were told, even if the file has grown since.
  std::size_t read(std::span<std::byte> buffer) override {
    buffer = buffer.first(std::min<std::size_t>(buffer.size(), size_ - offset_));
    file_.read(offset_, buffer);
    offset_ += buffer.size();
    return buffer.size();
  }

 private:
  File file_;
  std::uint64_t size_;
  std::uint64_t offset_;
};

/// Feeds a decoder until it gives bytes, through any number of concatenated members.
class Decompressor : public ByteSource {
 public:
  explicit Decompressor(const InputFile& input) : path_(input.path), source_(input, 0) {}
  Decompressor(const Decompressor&) = delete;

  std::size_t read(std::span<std::byte> buffer) final {
    for (;;) {
      if (pending_.empty()) pending_ = ByteView(input_).first(source_.read(input_));
      const bool atEnd = pending_.empty();
      if (atEnd && betweenMembers_) return 0;
      if (const std::size_t size = decompress(buffer)) return size;
      if (atEnd && !betweenMembers_) failToDecompress("it ends in the middle");
    }
  }

 protected:
  /// Consumes from `pending_`, sets `betweenMembers_`, and returns the size of the output.
  virtual std::size_t decompress(std::span<std::byte> output) = 0;

  [[noreturn]] void failToDecompress(const char* reason) const {
    fail("cannot decompress {}: {}; the file is truncated or damaged, so copy or compress it again",
         printable(path_), reason != nullptr ? reason : "unreadable data");
  }

  ByteView pending_;
  bool betweenMembers_ = false;

 private:
  std::string path_;
  PlainSource source_;
  Bytes input_ = Bytes(kBatchBytes);
};

class GzipSource final : public Decompressor {
 public:
  explicit GzipSource(const InputFile& input) : Decompressor(input) {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  std::size_t decompress(std::span<std::byte> output) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), 1 << 30));
    stream_.next_in = reinterpret_cast<const Bytef*>(pending_.data());
    stream_.avail_in = static_cast<uInt>(pending_.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      failToDecompress(stream_.msg);
    pending_ = pending_.last(stream_.avail_in);
    betweenMembers_ = status == Z_STREAM_END;
    if (betweenMembers_) inflateReset(&stream_);
    return room - stream_.avail_out;
  }

  z_stream stream_{};
};

class ZstdSource final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  std::size_t decompress(std::span<std::byte> output) override {
    ZSTD_inBuffer in{pending_.data(), pending_.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) failToDecompress(ZSTD_getErrorName(status));
    pending_ = pending_.subspan(in.pos);
    betweenMembers_ = status == 0;
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<ByteSource> ByteSource::open(const InputFile& file, std::uint64_t offset) {
  switch (file.compression()) {
    case Compression::kGzip: return std::make_unique<GzipSource>(file);
    case Compression::kZstd: return std::make_unique<ZstdSource>(file);
    default: return std::make_unique<PlainSource>(file, offset);
  }
}

}  // namespace iskra::io
