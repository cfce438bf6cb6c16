iskra_add_library(engine)
target_compile_features(iskra_engine PUBLIC cxx_std_20)
# Fusing a*b+c in one place and not in another would change results between code paths.
target_compile_options(iskra_engine PUBLIC -ffp-contract=off)
target_include_directories(iskra_engine SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(iskra_engine
  PUBLIC Boost::serialization fmt::fmt
  PRIVATE MPI::MPI_CXX Threads::Threads hwy::hwy_contrib ZLIB::ZLIB zstd::libzstd_shared
          PkgConfig::isal simdjson::simdjson LibArchive::LibArchive PkgConfig::utf8proc
          $<BUILD_INTERFACE:PkgConfig::xxHash>)
