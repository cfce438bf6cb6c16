#pragma once

#include "iskra/detail/expr/expr.hpp"
#include "iskra/iskra.hpp"

namespace iskra::plan {

/// What a query wants of a source.
struct ScanRequest {
  /// In the source's schema. Each batch has these columns, in this order.
  std::vector<std::size_t> positions;
  /// A reference to each of them.
  expr::Exprs columns{};
  /// Of those columns. A source may leave out rows for which one is not true, and the query tests
  /// the rest itself. None can fail.
  expr::Exprs conditions{};
};

struct ColumnStatistics {
  /// An estimate. 0 if nothing is known.
  double distinct = 0;
  /// The least and greatest integer, date or time. Only of a source that is in memory.
  std::optional<std::pair<std::int64_t, std::int64_t>> range{};
  /// The same rows for every column. Null if they are too large.
  ColumnPtr sample{};
};

/// Where a table's rows come from. Its splits are the partitions of what `read` gives.
class Source {
 public:
  Source(Context context, std::string name, Schema schema)
      : context_(std::move(context)), name_(std::move(name)), schema_(std::move(schema)) {}
  Source(const Source&) = delete;
  virtual ~Source() = default;

  const Context& context() const { return context_; }
  const std::string& name() const { return name_; }
  const Schema& schema() const { return schema_; }

  /// Local and lazy. Neither the partitions nor the order of the rows may depend on the request.
  virtual Rdd<RecordBatch> read(const ScanRequest& request) const = 0;
  /// Reading it again costs next to nothing.
  virtual bool isInMemory() const { return false; }
  /// Tells it from other sources of its name and schema, the same on every rank and in every run.
  virtual std::uint64_t fingerprint() const = 0;
  /// The RDD that `read` descends from, if there is one.
  virtual detail::NodePtr lineage() const { return nullptr; }

  /// These two are collective the first time, and never change.
  std::int64_t rows() const;
  const ColumnStatistics& statistics(std::size_t position) const;

 private:
  virtual std::int64_t countRows() const = 0;

  Context context_;
  std::string name_;
  Schema schema_;
  mutable std::optional<std::int64_t> rows_;
  mutable std::map<std::size_t, ColumnStatistics> statistics_;
};
using SourcePtr = std::shared_ptr<const Source>;

/// A source of `batches`, which have all columns. `rows`, if given, has an element for each row.
SourcePtr sourceOf(const Rdd<RecordBatch>& batches, std::string name, Schema schema,
                   detail::NodePtr rows = nullptr);

/// Collective: the position of each partition's first row, then the total.
std::vector<std::int64_t> offsetsOf(const Rdd<RecordBatch>& batches);

}  // namespace iskra::plan
