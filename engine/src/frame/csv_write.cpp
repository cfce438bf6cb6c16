#include <cstdio>
#include <filesystem>

#include "io/scalars.hpp"
#include "iskra/frame/csv.hpp"

namespace iskra {
namespace {

class CsvFormatter {
 public:
  explicit CsvFormatter(const CsvWriteOptions& options) : options_(options) {
    // Other delimiters too, so that a reader that has to find ours is not misled.
    for (const char special : {options.delimiter, '"', '\r', '\n', ',', ';', '\t', '|'})
      special_.at(static_cast<unsigned char>(special)) = true;
  }

  void appendHeader(const Names& names, std::string& out) const {
    for (const std::string& name : names) {
      const std::size_t start = out.size();
      out += name;
      quoteIfNeeded(out, start);
      out += &name == &names.back() ? '\n' : options_.delimiter;
    }
  }

  void appendRows(const RecordBatch& batch, std::string& out) const {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::size_t rowStart = out.size();
      for (const ColumnPtr& column : batch.columns) {
        const std::size_t start = out.size();
        if (column->isNull(row)) {
          out += options_.nullValue;
        } else {
          column->appendText(row, out);
          if (column->type >= DataType::kString || options_.delimiter == '.' ||
              options_.delimiter == '-')
            quoteIfNeeded(out, start);
        }
        out += options_.delimiter;
      }
      out.back() = '\n';
      // A row of bare delimiters would be skipped as blank.
      if (out.size() - rowStart == batch.columns.size()) out.insert(rowStart, "\"\"");
    }
  }

 private:
  void quoteIfNeeded(std::string& out, std::size_t start) const {
    const std::string_view text = std::string_view(out).substr(start);
    const bool plain =
        !text.empty() && text != options_.nullValue && io::trimSpaces(text).size() == text.size() &&
        std::ranges::none_of(text,
                             [&](char next) { return special_[static_cast<unsigned char>(next)]; });
    if (plain) return;
    const std::string copy(text);
    out.resize(start);
    out += '"';
    for (const char next : copy) out.append(next == '"' ? 2 : 1, next);
    out += '"';
  }

  const CsvWriteOptions& options_;
  std::array<bool, 256> special_{};
};

/// Collective: passes every text to `write` on rank 0, in order, a batch at a time.
void sendToRoot(detail::Node& texts, FunctionRef<void(ByteView)> write) {
  detail::Job& job = texts.job();
  const Call call = texts.call("writing");
  for (int partition = 0; partition < texts.layout().size(); ++partition) {
    Stream<std::string> own(texts.layout().owner(partition) == job.rank() ? texts.read(partition)
                                                                          : AnyStream());
    for (std::int64_t more = 1; more != 0;) {
      std::string text;
      job.runLocal(call, [&] {
        const Batch<std::string> batch = own.next();
        more = batch ? 1 : 0;
        for (const std::string& piece : batch) text += piece;
      });
      const Gathered all = job.comm().gatherToRoot(call, asBytes(text));
      job.runLocal(call, [&] {
        if (job.rank() == 0) write(all.bytes);
      });
      job.comm().maxInPlace(call, {&more, 1});
    }
  }
}

class StandardOutput final : public io::ByteSink {
  void write(ByteView bytes) override {
    check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stdout) == 1);
  }
  void finish() override { check(std::fflush(stdout) == 0); }

  static void check(bool written) {
    if (!written) fail("cannot write to standard output: {}", std::strerror(errno));
  }
};

}  // namespace

void writeCsvFile(const DataFrame& data, const std::string& path, const CsvWriteOptions& options) {
  io::OutputStep output(data.context(), path);
  if (output.isDone()) return;
  const CsvFormatter formatter(options);
  const auto texts = data.batches().map([&formatter](const RecordBatch& batch) {
    std::string text;
    formatter.appendRows(batch, text);
    return text;
  });
  texts.cache().count();

  std::unique_ptr<io::ByteSink> sink;
  data.context().onRoot([&] {
    std::error_code absent;
    if (!options.overwrite && std::filesystem::exists(path, absent)) {
      fail("{} already exists; choose another path, or pass {{.overwrite = true}}",
           printable(path));
    }
    sink = path.empty() ? std::make_unique<StandardOutput>()
                        : io::ByteSink::into(output.start().create(), options.compression);
    std::string header;
    if (options.header) formatter.appendHeader(data.columns(), header);
    sink->write(asBytes(header));
  });
  sendToRoot(*texts.node(), [&](ByteView bytes) { sink->write(bytes); });
  output.publish([&] { sink->finish(); });
}

void DataFrame::writeCsv(const std::string& folder, const CsvWriteOptions& options) const {
  if (schema().empty()) fail("writeCsv: the DataFrame has no columns; select at least one");
  const CsvFormatter formatter(options);
  const auto writePartition = [&](AnyStream partition, io::ByteSink& file) {
    std::string text;
    if (options.header) formatter.appendHeader(columns(), text);
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(partition))) {
      formatter.appendRows(batch, text);
      file.write(asBytes(text));
      text.clear();
    }
    file.write(asBytes(text));
  };
  io::writeFolder(
      *batches().node(), folder, {options.overwrite, options.compression}, ".csv",
      [] { return std::string(); }, writePartition);
}

}  // namespace iskra
