#pragma once

#include "iskra/detail/expr/function.hpp"

namespace iskra::expr {

/// Computes resolved expressions a batch at a time. Equal subtrees are computed once, a function of
/// one coded text once for each entry of the dictionary, and nothing fails at a row that a
/// condition has ruled out. Any number of threads may use one.
class Evaluator {
 public:
  /// `inputs` are references to the columns of the batches, in order.
  Evaluator(const Exprs& outputs, const Exprs& inputs, bool takesShortCuts = true);

  /// A column for each output. A failure names the expression, its values and the row's place.
  RecordBatch evaluate(const RecordBatch& batch) const;
  /// Those of `rows` for which all outputs are true. Each sees only what those before it kept.
  Mask select(const RecordBatch& batch, Mask rows) const;

 private:
  class Run;

  /// One distinct subtree.
  struct Step {
    ExprPtr expr;
    std::vector<std::size_t> arguments{};
    /// By other steps, and as an output.
    std::size_t uses = 0;
    /// The position of a column, the one row of a literal, or the kernel of a call.
    std::size_t input = 0;
    ColumnPtr constant{};
    Kernel kernel{};
  };

  std::vector<Step> steps_;
  std::vector<std::size_t> outputs_;
  bool takesShortCuts_;
};

}  // namespace iskra::expr
