#include <numeric>

#include "exec/actions.hpp"
#include "frame/columns.hpp"
#include "iskra/frame/functions.hpp"

// A DataFrame's transformations, which only build plans, and what it keeps.
namespace iskra {
using detail::exprsOf;

struct DataFrame::State {
  Context context;
  plan::Table table;
  /// Made on first use, since most links of a chain never need theirs.
  std::optional<Schema> schema{};
};

namespace {

/// `rows` as a scan under the ids of the table's columns.
plan::Scan scanOf(const plan::Table& table, const Rdd<RecordBatch>& rows, std::string name) {
  plan::Scan scan = plan::scanOf(plan::sourceOf(rows, std::move(name), table.schema()));
  scan.columns = table.references();
  return scan;
}

/// From now on the table, and all that were made of it, read `scan`. The plans before it can go.
void readFrom(plan::Table& table, plan::Scan scan) {
  table.plan->op = std::move(scan);
  table.plan->inputs.clear();
  table.plan->ordered.reset();
  table.dropped = nullptr;
}

Rdd<RecordBatch> cachedRows(const plan::Table& table) {
  return Rdd<RecordBatch>(table.plan->cached->source->lineage());
}

}  // namespace

DataFrame::DataFrame(const Context& context, plan::Table table)
    : state_(std::make_shared<State>(State{context, std::move(table)})) {}

const plan::Table& DataFrame::table() const { return state_->table; }
const Context& DataFrame::context() const { return state_->context; }

const Schema& DataFrame::schema() const {
  if (!state_->schema) state_->schema = table().schema();
  return *state_->schema;
}

Column DataFrame::operator[](const std::string& name) const {
  return Column(table().pointAt(table().indexOf(name)));
}

DataFrame DataFrame::select(const std::vector<Column>& columns) const {
  return {context(), plan::select(table(), exprsOf(columns))};
}

DataFrame DataFrame::alias(const std::string& name) const {
  std::vector<plan::TableColumn> columns = table().columns;
  const auto qualifier = std::make_shared<const std::string>(name);
  for (plan::TableColumn& column : columns) column.qualifier = qualifier;
  return {context(), plan::showing(table(), std::move(columns))};
}

DataFrame DataFrame::withColumns(const std::vector<Column>& columns) const {
  return {context(), plan::withColumns(table(), exprsOf(columns))};
}

DataFrame DataFrame::withColumn(const std::string& name, const Column& column) const {
  return withColumns({column.alias(name)});
}

DataFrame DataFrame::withColumnRenamed(const std::string& from, const std::string& to) const {
  std::vector<plan::TableColumn> columns = table().columns;
  plan::TableColumn& column = columns[table().indexOf(from)];
  column.value = plan::renamed(column.value, to);
  return {context(), plan::showing(table(), std::move(columns))};
}

DataFrame DataFrame::drop(const Names& names) const {
  std::vector<plan::TableColumn> columns = table().columns;
  for (const std::string& name : names) {
    const auto isNamed = [&](const plan::TableColumn& column) {
      return sameName(column.name(), name);
    };
    if (std::ranges::none_of(table().columns, isNamed)) detail::failUnknown(name, this->columns());
    std::erase_if(columns, isNamed);
  }
  return {context(), plan::showing(table(), std::move(columns))};
}

DataFrame DataFrame::dropColumn(const Column& column) const {
  const auto found = plan::Scope(table()).columnNamedBy(column.expr());
  if (!found) fail("drop needs a column of the table, and not {}", printable(column.name()));
  std::vector<plan::TableColumn> columns = table().columns;
  std::erase_if(columns,
                [&](const plan::TableColumn& other) { return other.identity == found->identity; });
  return {context(), plan::showing(table(), std::move(columns))};
}

DataFrame DataFrame::filter(const Column& condition) const {
  return {context(), plan::filter(table(), condition.expr())};
}

DataFrame DataFrame::orderBy(const std::vector<Column>& keys) const {
  std::vector<bool> descending;
  descending.reserve(keys.size());
  for (const Column& key : keys) descending.push_back(!key.ascending());
  return {context(), plan::sort(table(), exprsOf(keys), std::move(descending))};
}

DataFrame DataFrame::unionWith(const DataFrame& other) const {
  return {context(), plan::unionOf(table(), other.table())};
}

DataFrame DataFrame::unionByName(const DataFrame& other) const {
  for (const Field& field : other.schema()) {
    if (!table().find(field.name))
      fail("unionByName: only the second table has the column {}; drop it, or add it to the first",
           inQuotes(field.name));
  }
  return unionWith(other.select(columns()));
}

DataFrame DataFrame::join(const DataFrame& other, const Names& on, std::string_view how) const {
  return {context(), plan::joinUsing(table(), other.table(), plan::parseJoinType(how), on)};
}

DataFrame DataFrame::joinOn(const DataFrame& other, const Column& condition,
                            std::string_view how) const {
  if (condition.isReference() && table().find(condition.name()) &&
      other.table().find(condition.name()))
    return join(other, Names{condition.name()}, how);
  return {context(),
          plan::join(table(), other.table(), plan::parseJoinType(how), condition.expr())};
}

DataFrame DataFrame::crossJoin(const DataFrame& other) const {
  return {context(), plan::join(table(), other.table(), plan::JoinType::kInner, nullptr)};
}

GroupedData DataFrame::groupBy(const std::vector<Column>& keys) const { return {*this, keys}; }
GroupedData DataFrame::groupBy(std::initializer_list<Column> keys) const { return {*this, keys}; }
DataFrame DataFrame::agg(const std::vector<Column>& aggregates) const {
  return GroupedData(*this, {}).agg(aggregates);
}
DataFrame DataFrame::distinct() const { return dropDuplicates(); }

DataFrame DataFrame::dropDuplicates(const Names& subset) const {
  return {context(), plan::dropDuplicates(table(), detail::indicesOf(*this, subset))};
}

DataFrame DataFrame::limit(std::int64_t count) const {
  detail::checkCount("limit", count);
  return {context(), plan::byPosition(table(), plan::Limit{count})};
}

DataFrame DataFrame::withRowNumber(const std::string& name) const {
  if (table().find(name))
    fail("withRowNumber: there is a column {} already; choose another name", inQuotes(name));
  return {context(),
          plan::byPosition(table(), plan::RowNumber{expr::reference(expr::newColumnId(),
                                                                    {name, DataType::kInteger})})};
}

DataFrame DataFrame::sample(bool withReplacement, double fraction, Seed seed) const {
  const SampleRate rate(withReplacement, fraction);
  const std::string label =
      fmt::format("of {}{}", fraction, withReplacement ? " with replacement" : "");
  return {context(), plan::byPosition(table(), plan::Sample{rate, context().job().seedFor(seed),
                                                            fraction, label})};
}

std::vector<DataFrame> DataFrame::randomSplit(const std::vector<double>& weights,
                                              Seed given) const {
  const std::vector<SampleRate> rates = detail::splitRates(weights);
  const std::uint64_t seed = context().job().seedFor(given);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<DataFrame> parts;
  double before = 0;
  for (std::size_t i = 0; i < rates.size(); before += weights[i++]) {
    const std::string label =
        fmt::format("from {} to {}", before / total, (before + weights[i]) / total);
    parts.emplace_back(
        context(),
        plan::byPosition(table(), plan::Sample{rates[i], seed, weights[i] / total, label}));
  }
  return parts;
}

DataFrame DataFrame::cache() const {
  const plan::LogicalPlan& node = *table().plan;
  if (node.cached) return *this;
  // The cache computes a twin of the node, which has none.
  plan::Table twin = table();
  const auto uncached = plan::makePlan(node.op, node.inputs);
  if (!node.ordered) node.ordered = std::make_shared<plan::QueryPtr>();
  uncached->ordered = node.ordered;
  uncached->dropped = node.dropped;
  twin.plan = uncached;
  node.cached = scanOf(table(), exec::batchesOf(context(), twin, true).cache(), "cache");
  return *this;
}

DataFrame DataFrame::unpersist() const {
  if (!table().plan->cached) return *this;
  const Rdd<RecordBatch> rows = cachedRows(table()).unpersist();
  table().plan->cached.reset();
  if (rows.node()->restsOnCache()) readFrom(state_->table, scanOf(table(), rows, "spilled cache"));
  return *this;
}

DataFrame DataFrame::checkpoint() const {
  const Rdd<RecordBatch> saved = exec::batchesOf(context(), table(), true).checkpoint();
  const bool wasCached = table().plan->cached.has_value();
  table().plan->cached.reset();
  readFrom(state_->table, scanOf(table(), saved, "checkpoint"));
  return wasCached ? cache() : *this;
}

Rdd<RecordBatch> DataFrame::batches() const { return exec::batchesOf(context(), table()); }
std::vector<std::int64_t> DataFrame::offsets() const { return exec::offsetsOf(context(), table()); }
std::int64_t DataFrame::count() const { return exec::countRows(context(), table()); }
std::string DataFrame::explainString(bool analyze) const {
  return exec::explain(context(), table(), analyze);
}

void DataFrame::explain(bool analyze) const {
  const std::string text = explainString(analyze);
  if (context().isRoot()) fmt::print("{}\n", text);
}

DataFrame GroupedData::agg(const std::vector<Column>& aggregates) const {
  return {data_.context(), plan::aggregate(data_.table(), exprsOf(keys_), exprsOf(aggregates))};
}

DataFrame GroupedData::ofEach(Column (*aggregate)(const Column&), Names names) const {
  std::vector<Column> aggregates;
  for (const std::size_t index : detail::indicesOf(data_, names)) {
    if (!names.empty() || isNumeric(data_.schema()[index].type))
      aggregates.push_back(aggregate(detail::columnAt(data_, index)));
  }
  return agg(aggregates);
}

DataFrame GroupedData::count() const { return agg({functions::count().alias("count")}); }
DataFrame GroupedData::sum(const Names& names) const { return ofEach(functions::sum, names); }
DataFrame GroupedData::avg(const Names& names) const { return ofEach(functions::avg, names); }
DataFrame GroupedData::min(const Names& names) const { return ofEach(functions::min, names); }
DataFrame GroupedData::max(const Names& names) const { return ofEach(functions::max, names); }

}  // namespace iskra
