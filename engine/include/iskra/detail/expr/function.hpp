#pragma once

#include <functional>

#include "iskra/detail/base/function_ref.hpp"
#include "iskra/detail/expr/expr.hpp"

namespace iskra {

using Inputs = std::span<const ColumnPtr>;
/// Computes a function for a batch. `batch` gives only the number of rows and where they are from.
using Kernel = std::function<ColumnPtr(Inputs arguments, const RecordBatch& batch)>;

namespace expr {

/// The arguments of a function such as `when`, which needs each for some rows only.
struct LazyArguments {
  std::size_t size;
  std::size_t rows;
  /// The rows for which the function's own value matters.
  const Mask& wanted;
  /// An argument's values in the given rows. It fails at no other, and means nothing there.
  FunctionRef<ColumnPtr(std::size_t index, const Mask& rows)> evaluate;
};

/// A function for one list of types. It has one of `kernel`, `prepare` and `lazy`.
struct Signature {
  /// The arguments are cast to these.
  std::vector<DataType> parameters;
  DataType result;
  Kernel kernel{};
  bool isFallible = false;
  /// The result is null wherever an argument is.
  bool propagatesNulls = true;
  /// A literal argument comes as a column of one row.
  bool takesScalars = false;
  /// Makes the kernel for these very arguments, to do once what depends on their literals alone.
  std::function<Kernel(const Exprs&)> prepare{};
  std::function<ColumnPtr(const LazyArguments&)> lazy{};
  Attributes attributes{};
};

/// The resolved arguments of a call, before they are cast.
struct Arguments {
  const Exprs& all;
  /// The call's name, for a message.
  FunctionRef<std::string()> callName;
  bool widensIntegers = false;

  std::size_t size() const { return all.size(); }
  const DataType& type(std::size_t index) const { return all[index]->type; }
  /// Null unless that argument is a literal.
  const Value* constant(std::size_t index) const;
  /// The type that holds all of those at `first`, `first + step` and so on. Throws `Error` if
  /// there is none.
  DataType commonType(std::size_t first = 0, std::size_t step = 1) const;
  /// The type of a count or a part of a date.
  DataType smallInteger() const { return widensIntegers ? DataType::kInteger : DataType::kInt32; }
};

/// The signature for some arguments, or nothing if this form of the function is not for them.
using Overload = std::function<std::optional<Signature>(const Arguments&)>;

struct Function {
  std::string name;
  /// One line. It is empty for a function that only the engine calls.
  std::string description{};
  /// The one that needs the fewest casts is taken, and of those the first.
  std::vector<Overload> overloads{};
  /// In place of overloads: the resolved expression that a call stands for.
  std::function<ExprPtr(const Arguments&)> expand{};
  /// A call's name, from those of its arguments. By default, "name(a, b)".
  std::function<std::string(const Names&)> print{};
  /// Any other may have side effects, and its arguments are only ever widened.
  bool isBuiltIn = false;
  /// Tells a user's function from others of its name, in any run of the same program.
  std::uint64_t identity = 0;
};

// For resolved expressions. Both throw `Error` if the types do not fit.

/// `expr` as `type`, by a cast that names do not show.
ExprPtr castTo(const ExprPtr& expr, const DataType& type);
/// The same if no value can be lost, or for text to a date. The error says what `user` needs.
ExprPtr widenTo(const ExprPtr& expr, const DataType& type, std::string_view user);

}  // namespace expr
}  // namespace iskra
