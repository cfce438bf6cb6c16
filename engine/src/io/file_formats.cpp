#include <boost/algorithm/string/predicate.hpp>

#include "iskra/detail/io/input_files.hpp"

namespace iskra::io {
namespace {
using namespace std::string_view_literals;
using enum Packing;

struct Format {
  std::string_view name;
  std::vector<std::string_view> endings;
  /// Its first bytes, if no text starts so.
  std::string_view signature{};
  /// Nothing for a format that does not hold text, or cannot be unpacked.
  std::optional<Packing> packing{};
};

/// The first that matches counts, so a workbook comes before the zip file that it is.
const std::vector<Format>& formats() {
  static const std::vector<Format> kFormats{
      {"an Excel workbook", {".xlsx", ".xlsm", ".xlsb"}, "\xD0\xCF\x11\xE0"},
      {"an OpenDocument spreadsheet", {".ods"}},
      {"a Parquet file", {".parquet"}, "PAR1\x15"},
      {"an ORC file", {".orc"}},
      {"an Avro file", {".avro"}, "Obj\x01"},
      {"an Arrow file", {".arrow", ".feather"}, "ARROW1\0"sv},
      {"an SQLite database", {}, "SQLite format 3\0"sv},
      {"a PDF document", {}, "%PDF-"},
      {"a RAR archive", {".rar"}, "Rar!\x1A"},
      {"a Snappy file", {".snappy"}},
      {"a Deflate file", {".deflate"}},
      {"a Brotli file", {".br"}},
      {"a tar archive", {".tar", ".tar.gz", ".tgz", ".tar.zst"}, "", kArchive},
      {"a gzip file", {".gz"}, "\x1F\x8B", kGzip},
      {"a Zstandard file", {".zst", ".zstd"}, "\x28\xB5\x2F\xFD", kZstd},
      {"a zip archive", {".zip"}, "PK\x03\x04", kArchive},
      {"a 7z archive", {".7z"}, "7z\xBC\xAF", kArchive},
      {"a bzip2 file", {".bz2"}, "BZh91AY&SY", kArchive},
      {"an xz file", {".xz", ".lzma"}, "\xFD\x37zXZ", kArchive},
      {"an LZ4 file", {".lz4"}, "\x04\x22\x4D\x18", kArchive}};
  return kFormats;
}

const Format* formatNamed(std::string_view path) {
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return std::ranges::any_of(format.endings,
                               [&](auto ending) { return boost::iends_with(path, ending); });
  });
  return found != formats().end() ? &*found : nullptr;
}

const Format* formatInside(const std::string& path) {
  std::string start(16, '\0');
  start.resize(File::open(path).readSome(0, std::as_writable_bytes(std::span(start))));
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return !format.signature.empty() && start.starts_with(format.signature);
  });
  return found != formats().end() ? &*found : nullptr;
}

}  // namespace

Packing packingOf(std::string_view path) {
  const Format* const format = formatNamed(path);
  return format != nullptr ? format->packing.value_or(kPlain) : kPlain;
}

Compression compressionFor(std::string_view path) {
  const Format* const format = formatNamed(path);
  if (format == nullptr) return Compression::kNone;
  if (format->packing == kGzip) return Compression::kGzip;
  if (format->packing == kZstd) return Compression::kZstd;
  fail("{} is the name of {}, which Iskra does not write; end it in .csv, .csv.gz or .csv.zst",
       printable(path), format->name);
}

std::vector<InputFile> listTextFiles(const std::string& path) {
  std::vector<InputFile> files = listFiles(path);
  for (InputFile& file : files) {
    const Format* format = formatNamed(file.path);
    if (format == nullptr) format = formatInside(file.path);
    if (format == nullptr) continue;
    if (!format->packing) {
      fail("{} is {}, which Iskra does not read; save it as CSV or text, plain or with gzip",
           printable(file.path), format->name);
    }
    file.packing = *format->packing;
  }
  return files;
}

}  // namespace iskra::io
