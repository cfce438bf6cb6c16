#pragma once

#include "iskra/frame/data_frame.hpp"
#include "plan/random_values.hpp"

namespace iskra::test {

/// An expression, for the engine and for the model.
struct Term {
  Column column;
  DataType type;
  /// May throw `model::Undefined`.
  std::function<Value(const Row&)> value;
};

/// Draws expressions over the columns of one table.
class RandomTerms {
 public:
  /// `names` are how to refer to the table's columns.
  RandomTerms(Dice& dice, DataFrame table, Names names);
  RandomTerms(Dice& dice, const DataFrame& table) : RandomTerms(dice, table, table.columns()) {}

  Term column(std::size_t index) const;
  Term any(int depth);
  Term number(int depth);
  Term condition(int depth);

  /// Whether comparing them rounds neither, or else both to double.
  static bool areComparable(const DataType& a, const DataType& b);
  /// `symbol` is one of = != < <= > >= <=>.
  static Term comparison(const std::string& symbol, const Term& a, const Term& b);
  /// `connective` is "and" or "or". The second is computed unless the first settles the result.
  static Term connected(const std::string& connective, const Term& a, const Term& b);

 private:
  DataType typeOf(const Column& column) const { return table_.select(column).schema()[0].type; }
  std::optional<Term> columnWhere(const std::function<bool(const DataType&)>& suits);
  Term constant(const DataType& type);
  Term ofType(const DataType& type, int depth);
  Term arithmetic(char symbol, const Term& a, const Term& b) const;
  Term choice(const Term& test, const Term& yes, const Term& no) const;
  Term guardedDivision(int depth);
  Term conversion(const Term& input);
  Term membership(const Term& input);
  Term nested(int depth);
  Term partOf(const Term& whole);

  Dice& dice_;
  DataFrame table_;
  Names names_;
};

}  // namespace iskra::test
