#include <numeric>

#include "frame/columns.hpp"

// Exact quantiles without a sort. Each pass counts the values by the next bits of their ordered
// words, and only within the ranges that hold a wanted position.
namespace iskra {
namespace {

/// A range of words that is known to hold a wanted one.
struct Target {
  std::uint64_t least = 0;
  /// The position of the wanted word among those in the range.
  std::int64_t position = 0;
};

/// The ordered words of a column's numbers.
Rdd<Buffer<std::uint64_t>> wordsOf(const DataFrame& data, const std::string& name) {
  const Column numbers(expr::widenTo(plan::Scope(data.table()).resolve(col(name).expr()),
                                     DataType::kDouble, "approxQuantile"));
  return data.select(numbers).batches().map([](const RecordBatch& batch) {
    const ColumnPtr& column = batch.columns[0];
    Buffer<std::uint64_t> words(batch.rows);
    simd::fill(words.data(), batch.rows, [values = column->doubles().data()](std::size_t row) {
      return orderedWord(values[row]);
    });
    constexpr std::uint64_t kMissing = ~std::uint64_t{0};
    detail::forEachNull(*column, [&](std::size_t row) { words[row] = kMissing; });
    return words;
  });
}

/// Collective: for each range of `2^(bits + shift)` words that starts at one of `starts`, how many
/// words fall into each of its `2^bits` parts. Words outside those ranges are dropped from `words`.
std::vector<std::int64_t> countParts(Rdd<Buffer<std::uint64_t>>& words,
                                     const Buffer<std::uint64_t>& starts, int bits, int shift) {
  const std::uint64_t low = ~std::uint64_t{0} >> (64 - bits - shift);
  const auto rangeOf = [starts, low](std::uint64_t word) {
    return static_cast<std::size_t>(std::ranges::lower_bound(starts, word & ~low) - starts.begin());
  };
  if (bits + shift < 64) {
    // A cheap test on a hash of the leading bits rules out most words.
    constexpr std::size_t kSieve = 4096;
    Buffer<bool> sieve(kSieve, false);
    for (const std::uint64_t start : starts) sieve[(start >> (bits + shift)) % kSieve] = true;
    words = words.map([=](const Buffer<std::uint64_t>& some) {
      Buffer<std::uint64_t> kept;
      for (const std::uint64_t word : some) {
        if (!sieve[(word >> (bits + shift)) % kSieve]) continue;
        if (const std::size_t range = rangeOf(word);
            range < starts.size() && starts[range] == (word & ~low))
          kept.emplace(word);
      }
      return kept;
    });
  }
  words.cache();
  std::vector<std::int64_t> counts(starts.size() << bits);
  words.foreach ([&](const Buffer<std::uint64_t>& some) {
    for (const std::uint64_t word : some)
      ++counts[(starts.size() > 1 ? rangeOf(word) << bits : 0) + ((word & low) >> shift)];
  });
  words.context().job().comm().sumInPlace({"approxQuantile"}, counts);
  return counts;
}

}  // namespace

std::vector<double> DataFrame::approxQuantile(const std::string& name,
                                              const std::vector<double>& probabilities,
                                              double relativeError) const {
  if (!(relativeError >= 0) ||
      !std::ranges::all_of(probabilities, [](double p) { return p >= 0 && p <= 1; }))
    fail("approxQuantile: probabilities must be from 0 to 1, and relativeError at least 0");
  Rdd<Buffer<std::uint64_t>> words = wordsOf(*this, name);
  std::vector<Target> targets(probabilities.size());
  for (int shift = 64; shift > 0 && !targets.empty();) {
    Buffer<std::uint64_t> starts;
    for (const Target& target : targets) starts.emplace(target.least);
    std::ranges::sort(starts);
    starts.truncate(
        static_cast<std::size_t>(std::unique(starts.begin(), starts.end()) - starts.begin()));
    constexpr int kCounterBits = 18;
    const int bits = std::min(
        shift, std::max(4, kCounterBits - static_cast<int>(std::bit_width(starts.size()))));
    shift -= bits;
    std::vector<std::int64_t> counts = countParts(words, starts, bits, shift);
    const std::size_t parts = std::size_t{1} << bits;
    for (std::size_t first = 0; first < counts.size(); first += parts)
      std::partial_sum(&counts[first], &counts[first] + parts, &counts[first]);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      Target& target = targets[i];
      const auto range =
          static_cast<std::size_t>(std::ranges::lower_bound(starts, target.least) - starts.begin());
      const std::span upTo = std::span(counts).subspan(range * parts, parts);
      if (shift + bits == 64) {
        // Null and NaN are alone in the last part.
        const auto size = static_cast<double>(upTo[parts - 2]);
        if (size == 0) return {};
        target.position =
            static_cast<std::int64_t>(std::max(1.0, std::ceil(probabilities[i] * size))) - 1;
      }
      const auto part =
          static_cast<std::size_t>(std::ranges::upper_bound(upTo, target.position) - upTo.begin());
      target = {target.least + (part << shift), target.position - (part > 0 ? upTo[part - 1] : 0)};
    }
  }
  std::vector<double> quantiles(targets.size());
  std::ranges::transform(targets, quantiles.begin(),
                         [](const Target& target) { return fromOrderedWord(target.least); });
  return quantiles;
}

}  // namespace iskra
