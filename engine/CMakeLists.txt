iskra_add_library(engine
  PUBLIC Boost::serialization fmt::fmt
  PRIVATE MPI::MPI_CXX Threads::Threads hwy::hwy_contrib ZLIB::ZLIB zstd::libzstd_shared
          PkgConfig::isal simdjson::simdjson LibArchive::LibArchive PkgConfig::utf8proc
          Iconv::Iconv ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:PkgConfig::xxHash>
  # CSV, and the operations on DataFrames that the learners do not use.
  ADVANCED base/text/unicode formats/
           "frame/(join|key_range|lookup|order_by|describe|quantiles|missing)"
           "frame/(date_functions|text_functions|text_search)")
