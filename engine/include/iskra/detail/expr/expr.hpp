#pragma once

#include "iskra/column/record_batch.hpp"

/// Expressions as data. One is built of names and calls, and resolved against a table's columns,
/// which gives each of its nodes a type.
namespace iskra::expr {

struct Expr;
struct Function;
struct Signature;
struct AggregateFunction;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

/// Tells a column from every other in the process. Ids differ between ranks, so nothing that ranks
/// must agree on may depend on their values.
using ColumnId = std::uint64_t;
ColumnId newColumnId();

/// A column that has yet to be found.
struct Name {
  std::string text;
  /// For `table["name"]`: the table's plan, the column's id there, and its identity. Otherwise 0.
  std::uint64_t plan = 0;
  ColumnId id = 0;
  ColumnId identity = 0;
};

struct ColumnRef {
  ColumnId id = 0;
  /// For messages.
  std::string name;
};

struct Literal {
  Value value;
};

/// To the expression's type.
struct Cast {
  bool orNull = false;
  /// Names leave it out.
  bool isImplicit = false;
  std::shared_ptr<const Signature> signature{};
};

struct Call {
  std::shared_ptr<const Function> function;
  /// Where the function gives Spark's 32-bit integer, such as a year, this call gives 64 bits.
  bool widensIntegers = false;
  std::shared_ptr<const Signature> signature{};
};

struct AggregateCall {
  const AggregateFunction* function = nullptr;
  bool isDistinct = false;
};

/// Names its argument.
struct Alias {
  std::string name;
};

struct Expr {
  using Node = std::variant<Name, ColumnRef, Literal, Cast, Call, AggregateCall, Alias>;

  Expr(Node own, Exprs operands, DataType resultType = {}, Attributes known = {});
  Expr(const Expr&) = delete;
  ~Expr();

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node);
  }

  Node node;
  Exprs arguments;
  DataType type;
  Attributes attributes;
  /// Equal expressions have equal hashes, within one process.
  std::uint64_t hash = 0;
  /// It can throw or calls a user's function, so it must not see rows that have been ruled out.
  bool isFallible = false;
  bool hasAggregate = false;
};

ExprPtr literal(Value value);
ExprPtr literal(Value value, DataType type);
ExprPtr reference(ColumnId id, const Field& field);

/// Spark's name for the column that `expr` gives. Past a few thousand nodes, the rest is "...".
std::string nameOf(const Expr& expr);

}  // namespace iskra::expr
