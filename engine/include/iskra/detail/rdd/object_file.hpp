#pragma once

#include "iskra/detail/rdd/file_splits.hpp"
#include "iskra/detail/rdd/output_files.hpp"

namespace iskra {
namespace io {

/// Turns a partition into checksummed frames of encoded rows.
class FrameWriter {
 public:
  explicit FrameWriter(ByteSink& file) : file_(file) {}

  template <typename T>
  void add(std::span<const T> rows) {
    // Frames end where the rows alone decide, so that files are the same on any ranks.
    while (!rows.empty()) {
      const std::size_t count =
          Codec<T>::kRaw
              ? std::min(rows.size(), (kBatchBytes - payload_.size() - 1) / sizeof(T) + 1)
              : 1;
      encodeAll(payload_, rows.first(count));
      rows = rows.subspan(count);
      rows_ += count;
      if (payload_.size() >= kBatchBytes) flush();
    }
  }

  std::int64_t rowsWritten() const { return written_; }

  /// Ends the file with an empty frame, so that a reader can tell it is whole.
  void finish();

 private:
  void flush();

  ByteSink& file_;
  BufferWriter payload_;
  std::uint64_t rows_ = 0;
  std::int64_t written_ = 0;
};

/// The frames that a `FrameWriter` wrote. Throws `Error` if they are damaged.
Stream<EncodedRows> readFrames(InputFile file);

using WriteFrames = FunctionRef<void(AnyStream, FrameWriter&)>;
using DecodeFrames = AnyStream (*)(Stream<EncodedRows>);

template <typename T>
inline constexpr auto kWriteFrames = [](AnyStream rows, FrameWriter& out) {
  for (Stream<T> stream(std::move(rows)); const Batch<T> batch = stream.next();) out.add<T>(batch);
};

template <typename T>
AnyStream decodeFrames(Stream<EncodedRows> frames) {
  return decodeRows<T>(std::move(frames));
}

/// Collective: has `node` read its rows from the checkpoint folder from now on, after saving them
/// unless an earlier run did. False if there is no folder.
bool checkpoint(detail::Node& node, WriteFrames write, DecodeFrames decode);

/// Collective.
void saveObjects(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 const std::string& type, WriteFrames write);

detail::NodePtr objectFileNode(const Context& context, const std::string& folder, std::string type,
                               DecodeFrames decode);

}  // namespace io

template <typename T>
void Rdd<T>::saveAsObjectFile(const std::string& folder, SaveOptions options) const {
  if constexpr (detail::travels<T>()) {
    io::saveObjects(*node_, folder, options, Codec<T>::name(), io::kWriteFrames<T>);
  }
}

template <typename T>
Rdd<T> Rdd<T>::checkpoint() const {
  if constexpr (detail::travels<T>()) {
    if (!io::checkpoint(*node_, io::kWriteFrames<T>, io::decodeFrames<T>)) cache().count();
  }
  return *this;
}

template <typename T>
Rdd<T> Context::objectFile(const std::string& folder) const {
  if constexpr (detail::travels<T>()) {
    return Rdd<T>(io::objectFileNode(*this, folder, Codec<T>::name(), io::decodeFrames<T>));
  }
  return emptyRdd<T>();
}

}  // namespace iskra
