#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "iskra/detail/io/byte_sink.hpp"

namespace iskra::io {
namespace {

class PlainSink final : public ByteSink {
 public:
  explicit PlainSink(File file) : file_(std::move(file)) {}

  void write(ByteView bytes) override { file_.append(bytes); }
  File finish() override { return std::move(file_); }

 private:
  File file_;
};

class Compressor : public ByteSink {
 public:
  explicit Compressor(File file) : file_(std::move(file)) {}

  void write(ByteView bytes) final {
    while (!bytes.empty()) step(bytes, false);
  }

  File finish() final {
    ByteView nothing;
    while (!step(nothing, true)) {
    }
    return std::move(file_);
  }

 protected:
  /// Consumes from `input` and writes what comes out. True once the last byte is written.
  virtual bool step(ByteView& input, bool last) = 0;

  File file_;
  Bytes output_ = Bytes(kCompressedChunk);
};

class GzipSink final : public Compressor {
 public:
  explicit GzipSink(File file) : Compressor(std::move(file)) {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    constexpr int kMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipSink() override { deflateEnd(&stream_); }

 private:
  bool step(ByteView& input, bool last) override {
    const auto offered = static_cast<uInt>(std::min(input.size(), kCompressedChunk));
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
    stream_.avail_out = static_cast<uInt>(output_.size());
    const int status = deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
    input = input.subspan(offered - stream_.avail_in);
    file_.append(ByteView(output_).first(output_.size() - stream_.avail_out));
    return status == Z_STREAM_END;
  }

  z_stream stream_{};
};

class ZstdSink final : public Compressor {
 public:
  explicit ZstdSink(File file) : Compressor(std::move(file)) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

 private:
  bool step(ByteView& input, bool last) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    const std::size_t left =
        ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
    input = input.subspan(in.pos);
    file_.append(ByteView(output_).first(out.pos));
    return left == 0;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<ByteSink> ByteSink::into(File file, Compression compression) {
  switch (compression) {
    case Compression::kGzip: return std::make_unique<GzipSink>(std::move(file));
    case Compression::kZstd: return std::make_unique<ZstdSink>(std::move(file));
    default: return std::make_unique<PlainSink>(std::move(file));
  }
}

}  // namespace iskra::io
