#include "iskra/frame/csv.hpp"

#include "formats/csv/csv.hpp"
#include "plan/builders.hpp"

namespace iskra {

DataFrame readCsv(const Context& context, const std::string& path, const CsvOptions& options) {
  return readCsvFiles(context, {path}, options);
}

DataFrame readCsvFiles(const Context& context, const Names& paths, const CsvOptions& options) {
  return readCsvTable(context, paths, options).data;
}

CsvTable readCsvTable(const Context& context, const Names& paths, const CsvOptions& options) {
  io::csv::Opened opened = io::csv::openSource(context, paths, options);
  return {{context, plan::tableOf(std::move(opened.source))},
          std::move(opened.notation),
          std::move(opened.unsettled)};
}

void writeCsvFile(const DataFrame& data, const std::string& path, const CsvWriteOptions& options) {
  io::csv::writeFile(data.batches(), data.schema(), path, options);
}

void DataFrame::writeCsv(const std::string& folder, const CsvWriteOptions& options) const {
  io::csv::writeFolder(batches(), schema(), folder, options);
}

}  // namespace iskra
