#include "frame/kernels.hpp"
#include "frame/plans.hpp"

// Operations that go by a row's position.
namespace iskra {
namespace {

using Edit = std::function<RecordBatch(const RecordBatch&, std::int64_t firstRow)>;

Stream<RecordBatch> editBatches(Stream<RecordBatch> batches, const Edit& edit,
                                std::int64_t position) {
  for (const RecordBatch& batch : batches) {
    const RecordBatch edited = edit(batch, position);
    position += static_cast<std::int64_t>(batch.rows);
    if (edited.rows > 0) co_yield Batch<RecordBatch>({&edited, 1});
  }
}

DataFrame sampleAt(const DataFrame& data, const std::string& name, const SampleRate& rate,
                   std::uint64_t seed) {
  const auto sample = [rate, seed](const RecordBatch& batch, std::int64_t firstRow) {
    RowRandom random(seed, firstRow);
    Buffer<std::uint32_t> rows;
    rate.draw(random, 0, batch.rows, rows);
    return batch.gather(rows);
  };
  return {data.context(), data.schema(), [=](const DataFrame::Needed& needed) {
            return detail::mapWithPositions(data, data.batches(needed),
                                            fmt::format("{} with seed {}", name, seed), sample);
          }};
}

Stream<RecordBatch> firstRows(Stream<RecordBatch> batches, std::size_t count) {
  while (count > 0) {
    const Batch<RecordBatch> next = batches.next();
    if (!next) break;
    for (std::size_t i = 0; i < next.size() && count > 0; ++i) {
      const RecordBatch kept = next[i].slice(0, std::min(count, next[i].rows));
      count -= kept.rows;
      co_yield Batch<RecordBatch>({&kept, 1});
    }
  }
}

/// Collective: counts partitions in growing waves until there are enough rows.
std::vector<std::int64_t> quotasFor(detail::Node& source, std::int64_t limit) {
  const int partitions = source.layout().size();
  std::vector<std::int64_t> quotas(static_cast<std::size_t>(partitions));
  for (int done = 0, end = 1; done < partitions && limit > 0;
       done = end, end = std::min(partitions, 4 * end)) {
    source.scan("limit", done, end, [&](int partition, AnyStream all) {
      for (const RecordBatch& batch :
           firstRows(Stream<RecordBatch>(std::move(all)), static_cast<std::size_t>(limit))) {
        quotas[static_cast<std::size_t>(partition)] += static_cast<std::int64_t>(batch.rows);
      }
    });
    const std::span wave(quotas.begin() + done, quotas.begin() + end);
    source.job().comm().sumInPlace(source.call("limit"), wave);
    for (std::int64_t& quota : wave) limit -= quota = std::min(quota, limit);
  }
  return quotas;
}

}  // namespace

Rdd<RecordBatch> detail::mapWithPositions(const DataFrame& data, const Rdd<RecordBatch>& batches,
                                          const std::string& name, Edit f) {
  return Rdd<RecordBatch>(std::make_shared<Node>(
      std::vector{batches.node()}, name, [data, f = std::move(f)](Node& node) {
        Node& source = node.parent();
        return Plan{source.plan().layout, [&source, &f, offsets = data.offsets()](int partition) {
                      return editBatches(Stream<RecordBatch>(source.read(partition)), f,
                                         offsets[static_cast<std::size_t>(partition)]);
                    }};
      }));
}

DataFrame DataFrame::withRowNumber(const std::string& name) const {
  if (schema().find(name))
    fail("withRowNumber: there is a column {} already; choose another name", inQuotes(name));
  Schema fields = schema();
  fields.push_back({name, DataType::kInteger});
  const auto number = [](RecordBatch batch, std::int64_t firstRow) {
    Buffer<std::int64_t> numbers(batch.rows);
    simd::fill(numbers.data(), batch.rows,
               [firstRow](std::size_t row) { return firstRow + static_cast<std::int64_t>(row); });
    batch.columns.push_back(integerColumn(std::move(numbers)));
    return batch;
  };
  return {context(), std::move(fields), [parent = *this, number](const Needed& needed) {
            return detail::mapWithPositions(parent,
                                            parent.batches({needed.begin(), needed.end() - 1}),
                                            "withRowNumber", number);
          }};
}

DataFrame DataFrame::sample(bool withReplacement, double fraction, Seed seed) const {
  const SampleRate rate(withReplacement, fraction);
  return sampleAt(*this, fmt::format("sample({}, {})", withReplacement, fraction), rate,
                  context().job().seedFor(seed));
}

std::vector<DataFrame> DataFrame::randomSplit(const std::vector<double>& weights,
                                              Seed given) const {
  const std::vector<SampleRate> rates = detail::splitRates(weights);
  const std::uint64_t seed = context().job().seedFor(given);
  std::vector<DataFrame> parts;
  parts.reserve(rates.size());
  for (const SampleRate& rate : rates) {
    parts.push_back(sampleAt(*this, fmt::format("randomSplit[{}]", parts.size()), rate, seed));
  }
  return parts;
}

DataFrame DataFrame::limit(std::int64_t count) const {
  detail::checkCount("limit", count);
  const auto planner = [count](detail::Node& node) {
    detail::Node& source = node.parent();
    return detail::Plan{
        source.plan().layout, [&source, quotas = quotasFor(source, count)](int partition) {
          const auto quota = static_cast<std::size_t>(quotas[static_cast<std::size_t>(partition)]);
          return firstRows(Stream<RecordBatch>(source.read(partition)), quota);
        }};
  };
  return {
      context(), schema(), [parent = startingWith(count), planner, count](const Needed& needed) {
        return Rdd<RecordBatch>(std::make_shared<detail::Node>(
            std::vector{parent.batches(needed).node()}, fmt::format("limit({})", count), planner));
      }};
}

}  // namespace iskra
