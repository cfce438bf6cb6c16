#pragma once

#include <unordered_map>
#include <unordered_set>

#include "iskra/detail/expr/function.hpp"

/// Walking and comparing expressions. A subtree that is shared is visited once, at any depth.
namespace iskra::expr {

ExprPtr withArguments(const ExprPtr& expr, Exprs arguments);

/// Rebuilds expressions from the leaves up.
class Rewriter {
 public:
  /// What replaces a node, or null to keep it.
  using Step = std::function<ExprPtr(const ExprPtr&)>;

  /// `before` sees a node first, and what it replaces is not entered. `after` sees it with its new
  /// arguments. Either may be empty.
  explicit Rewriter(Step before, Step after = {})
      : before_(std::move(before)), after_(std::move(after)) {}

  ExprPtr operator()(const ExprPtr& expr);
  Exprs operator()(Exprs exprs);

 private:
  Step before_;
  Step after_;
  std::unordered_map<ExprPtr, ExprPtr> done_;
};

/// Calls `visit` for each node, after its arguments.
void forEachNode(std::span<const ExprPtr> roots, FunctionRef<void(const ExprPtr&)> visit);

/// The references in `exprs`, one for each column, in order of appearance.
Exprs columnsIn(std::span<const ExprPtr> exprs);
inline Exprs columnsIn(const ExprPtr& expr) { return columnsIn(std::span(&expr, 1)); }
/// Of a reference.
ColumnId idOf(const ExprPtr& column);
/// A new column with the name and type of `like`.
ExprPtr freshReference(const ExprPtr& like);

/// Whether two nodes are the same, their arguments aside.
bool sameNode(const Expr& a, const Expr& b);
bool sameExpr(const ExprPtr& a, const ExprPtr& b);
/// Writes what a node means on any rank: all but its arguments and its column's id.
void encodeNode(Writer& out, const Expr& expr);

/// Of a resolved call or cast; null for any other node.
const Signature* signatureIn(const Expr& expr);
/// Whether `expr` calls the built-in function `name`.
bool isCall(const ExprPtr& expr, std::string_view name);
/// Whether it calls a function that is not built in, anywhere.
bool hasUserFunction(const ExprPtr& expr);
/// Whether `expr` is the literal `truth`.
bool isBoolean(const ExprPtr& expr, bool truth);

/// `nameOf`, with `columnName` for each reference, and with implicit casts and what aliases stand
/// for.
std::string describe(const Expr& expr, FunctionRef<std::string(const ColumnRef&)> columnName);

}  // namespace iskra::expr
