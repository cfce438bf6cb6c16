#pragma once

#include "iskra/column/column_builder.hpp"

namespace iskra {

/// Where in a file a batch's rows were, for messages.
struct Origin {
  std::string file;
  std::int64_t firstLine = 0;
  /// Each row's distance from the first line; empty if they are on consecutive lines.
  Buffer<std::uint32_t> lineOffsets{};

  static auto fields(auto& self) { return std::tie(self.file, self.firstLine, self.lineOffsets); }
};

/// Some rows of a DataFrame. Unlike a `Batch`, where one ends depends on the data alone.
struct RecordBatch {
  std::size_t rows = 0;
  std::vector<ColumnPtr> columns{};
  std::shared_ptr<const Origin> origin{};

  const ColumnData& operator[](std::size_t column) const { return *columns[column]; }
  RecordBatch gather(RowNumbers selected) const;
  RecordBatch slice(std::size_t first, std::size_t count) const;
  /// The same rows of the columns at `positions`.
  RecordBatch pick(std::span<const std::size_t> positions) const;
  /// "FILE, line N: " if that is known, and otherwise nothing.
  std::string locate(std::size_t row) const;

  static auto fields(auto& self) { return std::tie(self.rows, self.columns, self.origin); }
};

/// The rows of a batch that an operation makes, unless they would take more than so many bytes.
inline constexpr std::size_t kFrameBatchRows = 4096;
inline constexpr std::size_t kFrameBatchBytes = std::size_t{2} << 20;

/// The rows of all `batches`, of which there is at least one.
RecordBatch concatenate(std::span<const RecordBatch> batches);
std::size_t valueBytes(const RecordBatch& batch);

/// A kernel's failure at one row. Whoever evaluates it adds the expression, and where the row is.
class RowError : public Error {
 public:
  /// With `showsArguments`, their values come before `problem`. Without, it follows the
  /// expression's name as the rest of a sentence.
  RowError(std::size_t at, const std::string& problem, bool withArguments = false)
      : Error(problem), row(at), showsArguments(withArguments) {}

  std::size_t row;
  bool showsArguments;
};

template <>
struct Codec<std::shared_ptr<const Origin>> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const std::shared_ptr<const Origin>& origin);
  static void read(Reader& in, std::shared_ptr<const Origin>& origin);
  static std::size_t heapBytes(const std::shared_ptr<const Origin>& origin);
  static std::string name() { return "origin"; }
};

}  // namespace iskra
