#include "frame/aggregators.hpp"
#include "frame/hash_aggregation.hpp"
#include "frame/kernels.hpp"
#include "frame/plans.hpp"
#include "iskra/frame/functions.hpp"

// Turns expressions over aggregates into a plain aggregation and a projection of its result.
namespace iskra {
namespace {

struct Request {
  detail::AggregateCall call;
  /// Widened to the type that the aggregator takes.
  std::vector<Column> arguments;
};

/// Names mean the keys, and each aggregate becomes a column after them.
class AggregateScope final : public Scope {
 public:
  AggregateScope(const Schema& input, const Schema& keys)
      : Scope(keys), input_(input), keys_(keys) {}

  Bound column(std::string_view name) override {
    if (!keys_.find(name)) {
      fail(
          "{} is neither a key nor inside an aggregate; add it to groupBy, or use min or avg of it",
          inQuotes(input_.field(name).name));
    }
    return Scope::column(name);
  }

  Bound aggregate(Aggregate kind, const std::vector<Column>& arguments,
                  const std::string& name) override {
    Scope rows(input_);
    Bound argument = arguments.at(0).bind(rows);
    Request request{{kind, name}, arguments};
    if (kind == Aggregate::kAverage || kind == Aggregate::kVariance ||
        (kind == Aggregate::kSum && argument.type != DataType::kInteger)) {
      argument = coerce(std::move(argument), DataType::kDouble, name, arguments[0].name());
      request.arguments = {arguments[0].cast(DataType::kDouble)};
    }
    requests.push_back(std::move(request));
    return reference(keys_.size() + requests.size() - 1,
                     {name, detail::Aggregator::make(kind, argument.type, name)->resultType()});
  }

  std::vector<Request> requests;

 private:
  const Schema& input_;
  const Schema& keys_;
};

/// The keys, then a column for each request. Every aggregate skips nulls, so rows that matter to
/// one alone can join the rest with nulls in the other columns.
DataFrame aggregationInput(const DataFrame& data, const std::vector<Column>& keys,
                           const std::vector<Request>& requests) {
  std::vector<Column> columns = keys;
  for (const Request& request : requests) {
    columns.push_back(request.call.kind == Aggregate::kCountDistinct
                          ? lit(null).cast(DataType::kInteger)
                          : request.arguments[0]);
  }
  DataFrame input = data.select(columns);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (requests[i].call.kind != Aggregate::kCountDistinct) continue;
    columns = keys;
    DataFrame counted = data;
    for (const Column& argument : requests[i].arguments) {
      columns.push_back(argument);
      counted = counted.filter(argument.isNotNull());
    }
    counted = counted.select(columns).distinct();
    columns.clear();
    for (std::size_t column = 0; column < input.schema().size(); ++column) {
      columns.push_back(column < keys.size()        ? detail::columnAt(counted.schema(), column)
                        : column == keys.size() + i ? lit(1)
                                                    : lit(null));
    }
    input = input.unionWith(counted.select(columns));
  }
  // Without keys there is one group even if there are no rows.
  if (keys.empty())
    input =
        input.unionWith(createDataFrame(data.context(), {Row(requests.size())}, input.columns()));
  return input;
}

}  // namespace

bool detail::hasAggregate(const Schema& schema, const std::vector<Column>& columns) {
  struct Found {};
  struct Detector final : Scope {
    using Scope::Scope;
    Bound aggregate(Aggregate, const std::vector<Column>&, const std::string&) override {
      throw Found();
    }
  } detector(schema);
  try {
    for (const Column& column : columns) {
      if (!column.isReference()) column.bind(detector);
    }
  } catch (Found) {
    return true;
  }
  return false;
}

DataFrame GroupedData::agg(const std::vector<Column>& aggregates) const {
  if (aggregates.empty() && keys_.empty()) fail("agg needs at least one aggregate");
  const Schema keys = data_.select(keys_).schema();
  AggregateScope scope(data_.schema(), keys);
  std::vector<Column> outputs;
  for (std::size_t i = 0; i < keys.size(); ++i) outputs.push_back(detail::columnAt(keys, i));
  for (const Column& aggregate : aggregates) {
    outputs.emplace_back(aggregate.name(),
                         [bound = aggregate.bind(scope)](Scope&) { return bound; });
  }
  std::vector<detail::AggregateCall> calls;
  calls.reserve(scope.requests.size());
  for (const Request& request : scope.requests) calls.push_back(request.call);
  return detail::hashAggregate(aggregationInput(data_, keys_, scope.requests), calls)
      .select(outputs);
}

DataFrame GroupedData::ofEach(Column (*aggregate)(const Column&), Names names) const {
  std::vector<Column> aggregates;
  for (const std::size_t index : detail::indicesOf(data_.schema(), names)) {
    const Field& field = data_.schema()[index];
    if (!names.empty() || isNumeric(field.type)) aggregates.push_back(aggregate(field.name));
  }
  return agg(aggregates);
}

DataFrame GroupedData::count() const { return agg({functions::count().alias("count")}); }
DataFrame GroupedData::sum(const Names& names) const { return ofEach(functions::sum, names); }
DataFrame GroupedData::avg(const Names& names) const { return ofEach(functions::avg, names); }
DataFrame GroupedData::min(const Names& names) const { return ofEach(functions::min, names); }
DataFrame GroupedData::max(const Names& names) const { return ofEach(functions::max, names); }

GroupedData DataFrame::groupBy(const std::vector<Column>& keys) const { return {*this, keys}; }
GroupedData DataFrame::groupBy(std::initializer_list<Column> keys) const { return {*this, keys}; }
GroupedData DataFrame::groupBy(const Column& key) const { return groupBy({key}); }
DataFrame DataFrame::agg(const std::vector<Column>& aggregates) const {
  return GroupedData(*this, {}).agg(aggregates);
}
DataFrame DataFrame::distinct() const { return detail::hashAggregate(*this, {}); }

DataFrame DataFrame::dropDuplicates(const Names& subset) const {
  std::vector<std::size_t> order = detail::indicesOf(schema(), subset);
  std::vector<detail::AggregateCall> calls;
  for (std::size_t index = 0; index < schema().size(); ++index) {
    if (std::ranges::count(order, index) > 0) continue;
    order.push_back(index);
    calls.push_back({Aggregate::kFirst, schema()[index].name});
  }
  std::vector<Column> keysFirst;
  keysFirst.reserve(order.size());
  for (const std::size_t index : order) keysFirst.push_back(detail::columnAt(schema(), index));
  const DataFrame kept = detail::hashAggregate(select(keysFirst), calls);
  std::vector<Column> asBefore(keysFirst.begin(), keysFirst.begin() + std::ssize(schema()));
  for (std::size_t position = 0; position < order.size(); ++position)
    asBefore[order[position]] = detail::columnAt(kept.schema(), position);
  return kept.select(asBefore);
}

}  // namespace iskra
