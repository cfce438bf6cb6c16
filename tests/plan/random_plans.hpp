#pragma once

#include "plan/model.hpp"
#include "plan/random_terms.hpp"

namespace iskra::test {

/// One plan in each of several contexts, and the rows that the model gives for it.
struct Plan {
  std::vector<DataFrame> frames;
  model::Rows rows;
  /// Whether the rows' order is specified.
  bool isOrdered = false;
  /// Whether each zero's sign is. Of equal keys, either may be kept.
  bool hasSignedZeros = true;
  /// Its number among the steps.
  std::size_t step = 0;

  const Schema& schema() const { return frames[0].schema(); }
  std::size_t width() const { return schema().size(); }
};

/// Draws plans that have no error on their rows, although they may have one on the rows that an
/// earlier filter or join drops. Collective, with the same seed on every rank.
class RandomPlans {
 public:
  /// The first table has `firstRows` rows, unless that is 0. All others have few.
  RandomPlans(unsigned seed, std::vector<Context> contexts, std::size_t firstRows = 0);

  Plan any(int operators);
  Plan joined(const Plan& left, const Plan& right);
  Plan grouped(const Plan& input);
  Dice& dice() { return dice_; }

  /// Every plan so far, each after its inputs.
  const std::vector<Plan>& steps() const { return steps_; }
  /// How the steps up to that one were made.
  std::string history(std::size_t last) const;

 private:
  using Change = std::function<DataFrame(const DataFrame&)>;

  std::string newName() { return fmt::format("c{}", ++names_); }
  /// Draws again while the model throws `Undefined`, and in the end gives `input`.
  static Plan retried(const Plan& input, FunctionRef<Plan()> draw);
  Plan record(Plan plan, std::string text);
  Plan derive(const Plan& input, model::Rows rows, const std::string& text, const Change& change);
  std::vector<std::size_t> someColumns(const Plan& input, std::size_t most);

  Plan source(const std::vector<DataType>& types);
  Plan above(const Plan& input, int operators);
  Plan selected(const Plan& input, const std::vector<Term>& terms);
  Plan renamed(const Plan& input);
  Plan withColumn(const Plan& input);
  Plan filtered(const Plan& input);
  Plan sorted(const Plan& input, bool totally);
  Plan deduplicated(const Plan& input);
  Plan limited(const Plan& input);
  Plan united(const Plan& input);
  Plan joinedOnCondition(const Plan& left, const Plan& right, const std::string& how);
  Plan joinedByName(const Plan& left, const Plan& right, const std::string& how);
  std::optional<Term> joinCondition(RandomTerms& terms, const Plan& left, const Plan& right);

  Dice dice_;
  std::vector<Context> contexts_;
  std::size_t firstRows_;
  /// A few for each plan, so that its tables have keys in common.
  std::vector<DataType> types_;
  std::vector<Plan> steps_;
  Names texts_;
  int names_ = 0;
};

}  // namespace iskra::test
