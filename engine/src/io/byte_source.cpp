#include "io/byte_source.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

namespace iskra::io {
namespace {

/// Feeds a decoder until it gives bytes, through any number of concatenated members.
class Decompressor : public ByteSource {
 public:
  explicit Decompressor(const InputFile& input) : source_(input, 0) {}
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
    io::failToDecompress(source_.path(), reason);
  }

  ByteView pending_;
  bool betweenMembers_ = false;

 private:
  PlainSource source_;
  Bytes input_ = Bytes(kCompressedChunk);
};

class GzipSource final : public Decompressor {
 public:
  explicit GzipSource(const InputFile& input) : Decompressor(input) { startMember(); }

 private:
  void startMember() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    inHeader_ = true;
  }

  std::size_t decompress(std::span<std::byte> output) override {
    // Tapes and block devices pad a file with zeros.
    while (betweenMembers_ && !pending_.empty() && pending_.front() == std::byte{0})
      pending_ = pending_.subspan(1);
    if (betweenMembers_ && pending_.empty()) return 0;
    betweenMembers_ = false;
    const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(output.size(), 1 << 30));
    state_.next_in =
        const_cast<std::uint8_t*>(reinterpret_cast<const std::uint8_t*>(pending_.data()));
    state_.avail_in = static_cast<std::uint32_t>(pending_.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = room;
    // Read apart, a header may span two pieces of input.
    const int status = inHeader_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    if (status < 0)
      failToDecompress(status == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match" : nullptr);
    if (inHeader_ && status == ISAL_DECOMP_OK) {
      inHeader_ = false;
      pending_ = pending_.last(state_.avail_in);
      return decompress(output);
    }
    pending_ = pending_.last(state_.avail_in);
    const std::size_t size = room - state_.avail_out;
    betweenMembers_ = state_.block_state == ISAL_BLOCK_FINISH;
    if (betweenMembers_) startMember();
    return size;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool inHeader_ = true;
};

class ZstdSource final : public Decompressor {
 public:
  explicit ZstdSource(const InputFile& input) : Decompressor(input) {
    // For `zstd --long`. A file takes only the window that it was made with.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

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

void checkUnchanged(const InputFile& file, const std::optional<FileStatus>& now) {
  if (file.status && file.status != now) {
    fail("{} changed while the job ran; run the job again, on a file that nothing else writes",
         printable(file.path));
  }
}

void failToDecompress(const std::string& path, const char* reason) {
  fail("cannot decompress {}: {}; the file is truncated or damaged, so copy or compress it again",
       printable(path), reason != nullptr ? printable(reason) : "unreadable data");
}

std::size_t PlainSource::read(std::span<std::byte> buffer) {
  buffer = buffer.first(std::min<std::size_t>(buffer.size(), size() - std::min(size(), offset_)));
  const std::size_t count = file_.readSome(offset_, buffer);
  // After reading, since a write moves the file's times before it changes a byte.
  checkUnchanged(input_, file_.status());
  offset_ += count;
  return count;
}

std::unique_ptr<ByteSource> ByteSource::open(const InputFile& file, std::uint64_t offset) {
  switch (file.packing) {
    case Packing::kGzip: return std::make_unique<GzipSource>(file);
    case Packing::kZstd: return std::make_unique<ZstdSource>(file);
    case Packing::kArchive: return openArchive(file);
    case Packing::kPlain: break;
  }
  return std::make_unique<PlainSource>(file, offset);
}

}  // namespace iskra::io
