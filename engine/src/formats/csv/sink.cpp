#include <cstdio>
#include <filesystem>
#include <numeric>

#include "formats/csv/csv.hpp"
#include "formats/csv/formatter.hpp"
#include "runtime/hosts.hpp"

namespace iskra {
namespace {

/// Collective: passes every text to `write` on rank 0, in order, a batch at a time.
void sendToRoot(detail::Node& texts, FunctionRef<void(ByteView)> write) {
  detail::Job& job = texts.job();
  const Call call = texts.call("writing");
  for (int partition = 0; partition < texts.layout().size(); ++partition) {
    Stream<Bytes> own(texts.layout().owner(partition) == job.rank() ? texts.read(partition)
                                                                    : AnyStream());
    for (std::int64_t more = 1; more != 0;) {
      Bytes text;
      job.runLocal(call, [&] {
        const Batch<Bytes> batch = own.next();
        more = batch ? 1 : 0;
        for (const Bytes& piece : batch) text.append(piece);
      });
      const Gathered all = job.comm().gatherToRoot(call, text);
      job.runLocal(call, [&] {
        if (job.rank() == 0) write(all.bytes);
      });
      job.comm().maxInPlace(call, {&more, 1});
    }
  }
}

/// Collective: each rank writes its own partitions of `texts` into `file`, after its first `start`
/// bytes.
void writeInPlace(const Rdd<Bytes>& texts, const std::vector<std::uint64_t>& sizes,
                  const std::string& file, const std::string& name, std::uint64_t start) {
  std::vector<std::uint64_t> offsets(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), start);
  std::optional<File> own;
  texts.node()->scan("writing", [&](int partition, AnyStream pieces) {
    if (!own) own.emplace(File::update(file, name));
    std::uint64_t offset = offsets[static_cast<std::size_t>(partition)];
    for (const Bytes& piece : Stream<Bytes>(std::move(pieces)))
      own->write(std::exchange(offset, offset + piece.size()), piece);
    partition == texts.node()->layout().owned().back() ? own->sync() : own->startSync();
  });
}

void checkPrinted(bool printed) {
  if (!printed) fail("cannot write to standard output: {}", std::strerror(errno));
}

}  // namespace

void io::csv::writeFile(const Rdd<RecordBatch>& batches, const Schema& schema,
                        const std::string& path, const CsvWriteOptions& options) {
  const Context context = batches.context();
  io::OutputStep output(context, path);
  if (output.isDone()) return;
  const detail::CsvFormatter formatter(options);
  const Bytes header = formatter.header(schema.names());
  const auto texts =
      batches.map([&formatter](const RecordBatch& batch) { return formatter.rows(batch); }).cache();
  const auto sizes = texts
                         .mapPartitions([](Stream<Bytes>& pieces) {
                           std::array<std::uint64_t, 1> size{};
                           for (const Bytes& piece : pieces) size[0] += piece.size();
                           return size;
                         })
                         .collect();

  std::unique_ptr<io::ByteSink> sink;
  const auto write = [&](ByteView bytes) {
    sink ? sink->write(bytes)
         : checkPrinted(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stdout) == 1);
  };
  const std::string draft = context.onRoot([&] {
    std::error_code absent;
    if (!options.overwrite && std::filesystem::exists(path, absent))
      fail("{} already exists; choose another path, or pass {{.overwrite = true}}",
           printable(path));
    const AtomicOutput* const file = path.empty() ? nullptr : &output.start();
    if (file != nullptr) sink = io::ByteSink::into(file->create(), options.compression);
    write(header);
    return file != nullptr ? file->draft() : "";
  });
  // NFS clients write whole pages, so two hosts that shared a file would overwrite each other.
  if (!draft.empty() && options.compression == Compression::kNone &&
      context.job().hosts().oneView()) {
    writeInPlace(texts, sizes, draft, printable(path), header.size());
  } else {
    sendToRoot(*texts.node(), write);
  }
  output.publish([&] { sink ? sink->finish().sync() : checkPrinted(std::fflush(stdout) == 0); });
}

void io::csv::writeFolder(const Rdd<RecordBatch>& batches, const Schema& schema,
                          const std::string& folder, const CsvWriteOptions& options) {
  if (schema.empty()) fail("writeCsv: the DataFrame has no columns; select at least one");
  const detail::CsvFormatter formatter(options);
  const Bytes header = formatter.header(schema.names());
  const auto writePartition = [&](AnyStream partition, io::ByteSink& file) {
    file.write(header);
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(partition)))
      file.write(formatter.rows(batch));
  };
  io::writeFolder(
      *batches.node(), folder, {options.overwrite, options.compression}, ".csv",
      [] { return std::string(); }, writePartition);
}

}  // namespace iskra
