set(everywhere Boost::serialization fmt::fmt)
set(of_base Threads::Threads hwy::hwy_contrib simdjson::simdjson PkgConfig::utf8proc absl::time
            $<BUILD_INTERFACE:PkgConfig::xxHash>)
set(of_comm MPI::MPI_CXX ${CMAKE_DL_LIBS})
set(of_io ZLIB::ZLIB zstd::libzstd_shared PkgConfig::isal LibArchive::LibArchive)
set(of_formats Iconv::Iconv simdjson::simdjson)

iskra_add_layer(base PUBLIC ${everywhere} PRIVATE ${of_base})
iskra_add_layer(comm ON base PRIVATE ${of_comm})
iskra_add_layer(store ON comm)
iskra_add_layer(runtime ON store)
iskra_add_layer(io ON runtime PRIVATE ${of_io})
iskra_add_layer(rdd ON io HEADERS iskra.hpp)
iskra_add_layer(column ON rdd)
iskra_add_layer(expr ON column)
iskra_add_layer(plan ON expr)
iskra_add_layer(exec ON plan)
iskra_add_layer(formats ON exec PRIVATE ${of_formats})
iskra_add_layer(frame ON formats HEADERS frame.hpp)

iskra_add_library(engine
  LAYERS base comm store runtime io rdd column expr plan exec formats frame
  PUBLIC ${everywhere}
  PRIVATE ${of_base} ${of_comm} ${of_io} ${of_formats})
