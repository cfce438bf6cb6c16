#include "iskra/detail/rdd/lineage.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "iskra/detail/base/stack.hpp"

namespace iskra::detail {

Lineage::~Lineage() {
  withEnoughStack([this] { parents.clear(); });
}

void Lineage::markNeeded() {
  if (std::exchange(needed, true)) return;
  if (checkpointNeeded) *checkpointNeeded = true;
  for (const auto& parent : parents) withEnoughStack([&] { parent->markNeeded(); });
}

std::string Lineage::describe() const {
  std::string text;
  std::set<const Lineage*> seen;
  for (std::vector<std::pair<const Lineage*, std::size_t>> open{{this, 0}}; !open.empty();) {
    const auto [step, indent] = open.back();
    open.pop_back();
    const bool repeated = !seen.insert(step).second;
    text += std::string(indent, ' ') + step->name;
    if (step->partitions > 0) text += fmt::format(" ({} partitions)", step->partitions);
    text += repeated ? " [as above]\n" : step->cached ? " [cached]\n" : "\n";
    if (repeated) continue;
    for (std::size_t i = step->parents.size(); i-- > 0;)
      open.emplace_back(step->parents[i].get(), std::min<std::size_t>(indent + 2, 80));
  }
  return text;
}

}  // namespace iskra::detail
