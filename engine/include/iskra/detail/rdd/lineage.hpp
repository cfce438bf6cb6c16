#pragma once

#include <memory>
#include <string>
#include <vector>

namespace iskra::detail {

/// What is remembered of a step for as long as a later one descends from it. It holds no rows, so
/// it can outlive the step's `Node`.
struct Lineage {
  explicit Lineage(std::string step) : name(std::move(step)) {}
  Lineage(const Lineage&) = delete;
  ~Lineage();

  /// One line for each step, the latest first.
  std::string describe() const;
  /// An action needs this step, and so all those before it.
  void markNeeded();

  std::string name;
  std::vector<std::shared_ptr<Lineage>> parents;
  /// 0 until the step is planned.
  int partitions = 0;
  bool cached = false;
  bool needed = false;
  /// For a checkpoint: a copy of `needed` that whoever removes its files can read afterwards.
  std::shared_ptr<bool> checkpointNeeded;
};

}  // namespace iskra::detail
