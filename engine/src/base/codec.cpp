#include "iskra/base/codec.hpp"

#include <boost/core/demangle.hpp>

namespace iskra::detail {

std::streamsize ArchiveStream::xsputn(const char* source, std::streamsize size) {
  writer_->write(source, static_cast<std::size_t>(size));
  return size;
}

std::streamsize ArchiveStream::xsgetn(char* target, std::streamsize size) {
  reader_->read(target, static_cast<std::size_t>(size));
  return size;
}

std::string demangle(const std::type_info& type) { return boost::core::demangle(type.name()); }

}  // namespace iskra::detail
