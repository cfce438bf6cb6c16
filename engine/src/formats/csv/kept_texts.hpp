#pragma once

#include <map>

#include "formats/csv/row_reader.hpp"

namespace iskra::io::csv {

/// Keeps the text of compressed or transcoded files once it is decoded, in up to an eighth of the
/// budget and 256 MiB, since a file is read at least twice.
class KeptTexts {
 public:
  explicit KeptTexts(std::shared_ptr<detail::Job> job)
      : job_(std::move(job)), room_(std::min(job_->store().budget() / 8, std::size_t{256} << 20)) {}

  /// As `openText`. The source must not outlive this.
  std::unique_ptr<ByteSource> open(const InputFile& file, const std::string& encoding,
                                   std::uint64_t offset);

 private:
  struct Text {
    std::uint64_t offset = 0;
    std::vector<std::pair<Bytes, Lease>> pieces{};
  };
  class Recorder;
  class Player;

  std::shared_ptr<detail::Job> job_;
  std::size_t room_;
  /// By path; each goes on to the end of its file.
  std::map<std::string, Text> texts_;
};

}  // namespace iskra::io::csv
