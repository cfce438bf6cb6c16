#include <archive.h>
#include <archive_entry.h>

#include <filesystem>

#include "io/byte_source.hpp"

namespace iskra::io {
namespace {

class ArchiveSource final : public ByteSource {
 public:
  explicit ArchiveSource(const InputFile& input) : source_(input, 0) {
    // Not `archive_read_support_filter_all`, which would run other programs on the file.
    for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                               archive_read_support_filter_lzma, archive_read_support_filter_lz4,
                               archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_format_zip, archive_read_support_format_7zip,
                               archive_read_support_format_tar, archive_read_support_format_raw,
                               archive_read_support_format_empty})
      support(archive_.get());
    archive_read_set_callback_data(archive_.get(), this);
    archive_read_set_read_callback(archive_.get(), &ArchiveSource::supply);
    archive_read_set_seek_callback(archive_.get(), &ArchiveSource::seek);
    check(archive_read_open1(archive_.get()));
    name_ = nextFile();
    const int format = archive_format(archive_.get());
    const bool isStream = format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY;
    if (isStream && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE)
      failToDecompress(source_.path(), "it is not in the format that its name says");
  }
  ArchiveSource(const ArchiveSource&) = delete;

  std::size_t read(std::span<std::byte> buffer) override {
    if (!name_) return 0;
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    if (count < 0) check(ARCHIVE_FATAL);
    if (count > 0) return static_cast<std::size_t>(count);
    if (const auto another = nextFile()) {
      fail(
          "{} is an archive of several files, such as {} and {}; unpack it, and name those to read",
          printable(source_.path()), inQuotes(*name_), inQuotes(*another));
    }
    name_.reset();
    return 0;
  }

 private:
  /// Passes over folders, and the hidden files that macOS adds.
  std::optional<std::string> nextFile() {
    for (archive_entry* entry = nullptr;;) {
      if (check(archive_read_next_header(archive_.get(), &entry)) == ARCHIVE_EOF) return {};
      const char* const known = archive_entry_pathname_utf8(entry);
      const std::string name = known != nullptr ? known : "a file";
      if (archive_entry_filetype(entry) == AE_IFREG &&
          !std::filesystem::path(name).filename().native().starts_with('.'))
        return name;
    }
  }

  int check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= ARCHIVE_WARN) return status;
    if (archive_read_has_encrypted_entries(archive_.get()) > 0)
      fail("{} is encrypted; unpack it first", printable(source_.path()));
    failToDecompress(source_.path(), archive_error_string(archive_.get()));
  }

  static la_ssize_t supply(archive* /*unused*/, void* owner, const void** bytes) {
    auto& self = *static_cast<ArchiveSource*>(owner);
    *bytes = self.input_.data();
    try {
      return static_cast<la_ssize_t>(self.source_.read(self.input_));
    } catch (...) {
      self.failure_ = std::current_exception();  // It must not pass through C.
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*unused*/, void* owner, la_int64_t distance, int from) {
    PlainSource& source = static_cast<ArchiveSource*>(owner)->source_;
    const std::uint64_t origin =
        from == SEEK_SET ? 0 : (from == SEEK_CUR ? source.offset() : source.size());
    source.seek(origin + static_cast<std::uint64_t>(distance));
    return static_cast<la_int64_t>(source.offset());
  }

  PlainSource source_;
  Bytes input_ = Bytes(kCompressedChunk);
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  /// Of the file being read, until its end.
  std::optional<std::string> name_;
};

}  // namespace

std::unique_ptr<ByteSource> openArchive(const InputFile& file) {
  return std::make_unique<ArchiveSource>(file);
}

}  // namespace iskra::io
