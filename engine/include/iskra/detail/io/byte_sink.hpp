#pragma once

#include <memory>

#include "iskra/base/error.hpp"
#include "iskra/detail/store/file.hpp"
#include "iskra/io/compression.hpp"

namespace iskra::io {

/// A file being written, compressed if need be.
class ByteSink {
 public:
  static std::unique_ptr<ByteSink> into(File file, Compression compression);

  virtual ~ByteSink() = default;
  virtual void write(ByteView bytes) = 0;
  /// Writes what is left, and gives the file back to be synced.
  virtual File finish() = 0;
};

}  // namespace iskra::io
