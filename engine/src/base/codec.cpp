#include "iskra/base/codec.hpp"

#include <boost/archive/detail/archive_serializer_map.hpp>
#include <boost/archive/impl/archive_serializer_map.ipp>
#include <boost/core/demangle.hpp>

template class boost::archive::detail::archive_serializer_map<iskra::detail::OutArchive>;
template class boost::archive::detail::archive_serializer_map<iskra::detail::InArchive>;

namespace iskra::detail {

std::string demangle(const std::type_info& type) { return boost::core::demangle(type.name()); }

}  // namespace iskra::detail
