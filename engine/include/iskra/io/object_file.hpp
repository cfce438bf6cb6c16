#pragma once

#include "iskra/io/output_files.hpp"

namespace iskra {
namespace io {

/// Turns a partition into checksummed frames of encoded rows.
class FrameWriter {
 public:
  explicit FrameWriter(ByteSink& file) : file_(file) {}

  template <typename T>
  void add(const T& row) {
    encode(payload_, row);
    ++rows_;
    if (payload_.size() >= kBatchBytes) flush();
  }

  /// Ends the file with an empty frame, so that a reader can tell it is whole.
  void finish();

 private:
  void flush();

  ByteSink& file_;
  BufferWriter payload_;
  std::uint64_t rows_ = 0;
};

/// Collective.
void saveObjects(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 const std::string& type, FunctionRef<void(AnyStream, FrameWriter&)> write);

detail::NodePtr objectFileNode(const Context& context, const std::string& folder, std::string type,
                               AnyStream (*decode)(Stream<EncodedRows>));

}  // namespace io

template <typename T>
void Rdd<T>::saveAsObjectFile(const std::string& folder, SaveOptions options) const {
  if constexpr (detail::travels<T>()) {
    io::saveObjects(*node_, folder, options, Codec<T>::name(),
                    [](AnyStream rows, io::FrameWriter& out) {
                      for (const T& row : Stream<T>(std::move(rows))) out.add(row);
                    });
  }
}

template <typename T>
Rdd<T> Context::objectFile(const std::string& folder) const {
  if constexpr (detail::travels<T>()) {
    return Rdd<T>(io::objectFileNode(
        *this, folder, Codec<T>::name(),
        [](Stream<EncodedRows> frames) -> AnyStream { return decodeRows<T>(std::move(frames)); }));
  }
  return emptyRdd<T>();
}

}  // namespace iskra
