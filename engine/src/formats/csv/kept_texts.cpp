#include "formats/csv/kept_texts.hpp"

namespace iskra::io::csv {

class KeptTexts::Recorder final : public ByteSource {
 public:
  Recorder(KeptTexts& owner, std::unique_ptr<ByteSource> source, std::string path,
           std::uint64_t offset)
      : owner_(owner), source_(std::move(source)), path_(std::move(path)), text_(Text{offset}) {}

  std::size_t read(std::span<std::byte> buffer) override {
    const std::size_t count = source_->read(buffer);
    if (!text_) return count;
    bytes_ += count;
    Lease lease = bytes_ <= owner_.room_ ? owner_.job_->store().tryReserve(count) : Lease();
    if (!lease) {
      text_.reset();
    } else if (count > 0) {
      text_->pieces.emplace_back(Bytes(), std::move(lease)).first.append(buffer.first(count));
    } else if (owner_.texts_.emplace(path_, *std::exchange(text_, std::nullopt)).second) {
      owner_.room_ -= bytes_;
    }
    return count;
  }

 private:
  KeptTexts& owner_;
  std::unique_ptr<ByteSource> source_;
  std::string path_;
  /// Nothing once it has proved too large.
  std::optional<Text> text_;
  std::size_t bytes_ = 0;
};

class KeptTexts::Player final : public ByteSource {
 public:
  explicit Player(const Text& text) : pieces_(text.pieces) {}

  std::size_t read(std::span<std::byte> buffer) override {
    if (left_.empty() && next_ < pieces_.size()) left_ = pieces_[next_++].first;
    const std::size_t count = std::min(buffer.size(), left_.size());
    std::copy_n(left_.begin(), count, buffer.begin());
    left_ = left_.subspan(count);
    return count;
  }

 private:
  std::span<const std::pair<Bytes, Lease>> pieces_;
  std::size_t next_ = 0;
  ByteView left_;
};

std::unique_ptr<ByteSource> KeptTexts::open(const InputFile& file, const std::string& encoding,
                                            std::uint64_t offset) {
  if (const auto kept = texts_.find(file.path);
      kept != texts_.end() && kept->second.offset == offset)
    return std::make_unique<Player>(kept->second);
  std::unique_ptr<ByteSource> source = openText(file, encoding, offset);
  if (encoding.empty() && file.packing == Packing::kPlain) return source;
  return std::make_unique<Recorder>(*this, std::move(source), file.path, offset);
}

}  // namespace iskra::io::csv
