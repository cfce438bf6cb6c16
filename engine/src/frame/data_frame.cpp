#include <numeric>
#include <variant>

#include "frame/kernels.hpp"
#include "frame/plans.hpp"
#include "iskra/detail/base/stack.hpp"

namespace iskra {

struct DataFrame::State {
  Context context;
  Schema schema;
  Source source;
  std::optional<Rdd<RecordBatch>> cached{};
  /// Each partition's first row, then the total.
  std::vector<std::int64_t> offsets{};
  std::function<DataFrame(std::int64_t)> start{};

  State(Context owner, Schema fields, Source rows)
      : context(std::move(owner)), schema(std::move(fields)), source(std::move(rows)) {}
  State(const State&) = delete;
  // Both functions hold the frames before this one.
  ~State() {
    detail::withEnoughStack([this] {
      start = nullptr;
      source = nullptr;
    });
  }

  /// Lets the frames before this one go.
  void readFrom(const Rdd<RecordBatch>& saved) {
    source = [saved](const Needed&) { return saved; };
    start = nullptr;
  }
};

namespace {

/// A source may share its RDD with other frames, which caching or saving this one must not affect.
Rdd<RecordBatch> ownStep(const Rdd<RecordBatch>& batches) {
  return batches.mapStream("columns", {}, [](Stream<RecordBatch> all, Place) { return all; });
}

}  // namespace

namespace detail {

DataFrame::Source remembered(DataFrame::Source source) {
  const auto built = std::make_shared<std::map<DataFrame::Needed, Rdd<RecordBatch>>>();
  return [built, source = std::move(source)](const DataFrame::Needed& needed) {
    if (!built->contains(needed)) built->emplace(needed, source(needed));
    return built->at(needed);
  };
}

DataFrame whole(const Context& context, Schema schema, std::function<Rdd<RecordBatch>()> build) {
  // Once it has run, `build` goes, and with it the frames that it holds.
  using Once = std::variant<std::function<Rdd<RecordBatch>()>, Rdd<RecordBatch>>;
  return {context, std::move(schema),
          [once = std::make_shared<Once>(std::move(build))](const DataFrame::Needed&) {
            if (once->index() == 0) *once = std::get<0>(*once)();
            return std::get<1>(*once);
          }};
}

Rdd<RecordBatch> batchesFor(const DataFrame& data, const std::vector<Bound>& bounds,
                            DataFrame::Needed needed) {
  needed.resize(data.schema().size());
  for (const Bound& bound : bounds) {
    for (const std::size_t input : bound.inputs) needed[input] = true;
  }
  return data.batches(needed);
}

Column columnAt(const Schema& schema, std::size_t index) {
  return {schema[index].name,
          [index, field = schema[index]](Scope&) { return Scope::reference(index, field); }};
}

std::vector<std::size_t> indicesOf(const Schema& schema, const Names& names) {
  std::vector<std::size_t> indices(names.empty() ? schema.size() : names.size());
  for (std::size_t i = 0; i < indices.size(); ++i)
    indices[i] = names.empty() ? i : schema.indexOf(names[i]);
  return indices;
}

std::vector<DataType> typesOf(const Schema& schema) {
  std::vector<DataType> types(schema.size());
  std::ranges::transform(schema, types.begin(), &Field::type);
  return types;
}

Schema schemaOf(const Names& names, const std::vector<DataType>& types) {
  if (names.size() != types.size())
    fail("there are {} names for {} columns; give one for each", names.size(), types.size());
  Schema schema;
  for (std::size_t i = 0; i < names.size(); ++i) schema.push_back({names[i], types[i]});
  return schema;
}

}  // namespace detail

DataFrame::DataFrame(const Context& context, Schema schema, Source source)
    : state_(std::make_shared<State>(context, std::move(schema), std::move(source))) {}

const Schema& DataFrame::schema() const { return state_->schema; }
const Context& DataFrame::context() const { return state_->context; }

Rdd<RecordBatch> DataFrame::batches(const Needed& needed) const {
  if (state_->cached) return *state_->cached;
  return detail::withEnoughStack([&] { return state_->source(needed); });
}

DataFrame DataFrame::cache() const {
  if (!state_->cached) state_->cached = ownStep(batches()).cache();
  return *this;
}

DataFrame DataFrame::checkpoint() const {
  state_->readFrom(ownStep(batches()).checkpoint());
  if (state_->cached) state_->cached = ownStep(state_->source({})).cache();
  return *this;
}

DataFrame DataFrame::withShortCut(std::function<DataFrame(std::int64_t)> start) const {
  state_->start = std::move(start);
  return *this;
}

DataFrame DataFrame::startingWith(std::int64_t count) const {
  constexpr std::int64_t kFew = 50'000;
  return state_->start && !state_->cached && count <= kFew ? state_->start(count) : *this;
}

DataFrame DataFrame::unpersist() const {
  if (const auto cached = std::exchange(state_->cached, std::nullopt)) {
    if (cached->node()->restsOnCache()) state_->readFrom(*cached);
    cached->unpersist();
  }
  return *this;
}

const std::vector<std::int64_t>& DataFrame::offsets() const {
  if (state_->offsets.empty()) {
    const auto node = batches(Needed(schema().size())).node();
    std::vector<std::int64_t> counts(static_cast<std::size_t>(node->layout().size()) + 1);
    node->scan("count", [&](int partition, AnyStream all) {
      for (const RecordBatch& batch : Stream<RecordBatch>(std::move(all))) {
        counts[static_cast<std::size_t>(partition) + 1] += static_cast<std::int64_t>(batch.rows);
      }
    });
    node->job().comm().sumInPlace(node->call("count"), counts);
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    state_->offsets = std::move(counts);
  }
  return state_->offsets;
}

std::int64_t DataFrame::count() const {
  if (state_->cached) state_->offsets.clear();  // Counting is how users fill a cache.
  return offsets().back();
}

DataFrame DataFrame::project(Schema schema, std::vector<Bound> outputs) const {
  const auto all = std::make_shared<const std::vector<Bound>>(std::move(outputs));
  return {context(), std::move(schema), [parent = *this, all](const Needed& needed) {
            Needed inputs(parent.schema().size());
            for (std::size_t i = 0; i < needed.size(); ++i) {
              for (std::size_t j = 0; needed[i] && j < (*all)[i].inputs.size(); ++j)
                inputs[(*all)[i].inputs[j]] = true;
            }
            return parent.batches(inputs).map([all, needed](const RecordBatch& batch) {
              RecordBatch result{batch.rows, std::vector<ColumnPtr>(needed.size()), batch.origin};
              for (std::size_t i = 0; i < needed.size(); ++i) {
                if (needed[i]) result.columns[i] = (*all)[i].evaluate(batch);
              }
              return result;
            });
          }};
}

DataFrame DataFrame::select(const std::vector<Column>& columns) const {
  if (detail::hasAggregate(schema(), columns)) return agg(columns);
  Scope scope(schema());
  Schema fields;
  std::vector<Bound> outputs;
  for (const Column& column : columns) {
    if (column.isReference() && column.name() == "*" && !schema().find("*")) {
      for (std::size_t i = 0; i < schema().size(); ++i)
        outputs.push_back(Scope::reference(i, fields.emplace_back(schema()[i])));
      continue;
    }
    const Bound& bound = outputs.emplace_back(column.bind(scope));
    fields.push_back({column.name(), bound.type, bound.attributes});
  }
  return project(std::move(fields), std::move(outputs));
}

DataFrame DataFrame::withColumns(const std::vector<Column>& columns) const {
  Scope scope(schema());
  Schema fields = schema();
  std::vector<Bound> outputs;
  for (std::size_t i = 0; i < fields.size(); ++i) outputs.push_back(Scope::reference(i, fields[i]));
  for (const Column& column : columns) {
    Bound bound = column.bind(scope);
    const std::size_t index = fields.put({column.name(), bound.type, bound.attributes});
    outputs.resize(fields.size());
    outputs[index] = std::move(bound);
  }
  return project(std::move(fields), std::move(outputs));
}

DataFrame DataFrame::withColumn(const std::string& name, const Column& column) const {
  return withColumns({column.alias(name)});
}

DataFrame DataFrame::withColumnRenamed(const std::string& from, const std::string& to) const {
  Schema fields = schema();
  fields[fields.indexOf(from)].name = to;
  return {context(), std::move(fields),
          [parent = *this](const Needed& needed) { return parent.batches(needed); }};
}

DataFrame DataFrame::drop(const Names& names) const {
  Needed dropped(schema().size());
  for (const std::string& name : names) dropped[schema().indexOf(name)] = true;
  std::vector<Column> kept;
  for (std::size_t i = 0; i < dropped.size(); ++i) {
    if (!dropped[i]) kept.push_back(detail::columnAt(schema(), i));
  }
  return select(kept);
}

DataFrame DataFrame::filter(const Column& condition) const {
  Scope scope(schema());
  const Bound test = coerce(condition.bind(scope), DataType::kBoolean, "filter", condition.name());
  return {context(), schema(), [parent = *this, test](const Needed& needed) {
            return detail::batchesFor(parent, {test}, needed)
                .flatMap([test, needed](RecordBatch batch) {
                  const auto rows = detail::rowsOf(test.evaluate(batch)->flags);
                  for (std::size_t i = 0; i < needed.size(); ++i) {
                    if (!needed[i]) batch.columns[i] = nullptr;
                  }
                  return rows.empty() ? std::nullopt
                                      : std::optional(
                                            rows.size() == batch.rows ? batch : batch.gather(rows));
                });
          }};
}

DataFrame DataFrame::conform(const std::vector<DataType>& types,
                             const std::vector<bool>& nullable) const {
  if (types.size() != schema().size()) {
    fail("{} columns are needed, but the DataFrame has {}; select the right ones first",
         types.size(), schema().size());
  }
  Schema fields = schema();
  std::vector<Bound> outputs;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Bound& bound = outputs.emplace_back(
        coerce(Scope::reference(i, fields[i]), types[i], "the result", fields[i].name));
    fields[i].type = types[i];
    if (nullable[i]) continue;
    bound = applyKernel(
        types[i], {bound},
        [name = fields[i].name](std::span<const ColumnPtr> in, const RecordBatch& batch) {
          for (std::size_t row = 0; in[0]->hasNulls() && row < batch.rows; ++row) {
            if (in[0]->isNull(row))
              fail("{}{} is null; use std::optional for it, or dropna first", batch.locate(row),
                   inQuotes(name));
          }
          return in[0];
        });
  }
  return project(std::move(fields), std::move(outputs));
}

DataFrame DataFrame::unionWith(const DataFrame& other) const {
  if (other.schema().size() != schema().size()) {
    fail("union: the sides have {} and {} columns; select the same ones in both", schema().size(),
         other.schema().size());
  }
  std::vector<DataType> types;
  for (const Field& field : schema()) {
    types.push_back(commonType(field.type, other.schema()[types.size()].type,
                               "the union of " + inQuotes(field.name)));
  }
  const std::vector nullable(types.size(), true);
  const DataFrame left = conform(types, nullable);
  return {context(), left.schema(),
          [left, right = other.conform(types, nullable)](const Needed& needed) {
            return left.batches(needed) + right.batches(needed);
          }};
}

}  // namespace iskra
