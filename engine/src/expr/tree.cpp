#include "expr/tree.hpp"

#include <atomic>
#include <set>

#include "expr/aggregates/aggregator.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"

namespace iskra::expr {
namespace {

/// What tells nodes apart in this process, beyond `encodeNode`.
std::uint64_t localIdentity(const Expr& expr) {
  if (const auto* call = expr.as<Call>())
    return std::bit_cast<std::uintptr_t>(call->function.get());
  if (const auto* name = expr.as<Name>()) return combineHashes(name->plan, name->id);
  return expr.as<ColumnRef>() != nullptr ? expr.as<ColumnRef>()->id : 0;
}

}  // namespace

ColumnId newColumnId() {
  static std::atomic<ColumnId> made = 0;
  return ++made;
}

Expr::Expr(Node own, Exprs operands, DataType resultType, Attributes known)
    : node(std::move(own)),
      arguments(std::move(operands)),
      type(std::move(resultType)),
      attributes(std::move(known)),
      hasAggregate(as<AggregateCall>() != nullptr) {
  const Signature* const signature = signatureIn(*this);
  isFallible = signature != nullptr && signature->isFallible;
  hash = combineHashes(node.index(), localIdentity(*this));
  if (const auto* constant = as<Literal>()) hash = hashKey(constant->value);
  hash = combineHashes(hash, type.kind());
  for (const ExprPtr& argument : arguments) {
    hash = combineHashes(hash, argument->hash);
    isFallible = isFallible || argument->isFallible;
    hasAggregate = hasAggregate || argument->hasAggregate;
  }
  if (as<Alias>() != nullptr) hash = arguments[0]->hash;
}

Expr::~Expr() {
  if (!arguments.empty()) detail::withEnoughStack([this] { arguments.clear(); });
}

ExprPtr literal(Value value) {
  DataType type = value.type();
  return literal(std::move(value), std::move(type));
}

ExprPtr literal(Value value, DataType type) {
  return std::make_shared<const Expr>(Literal{std::move(value)}, Exprs(), std::move(type));
}

ExprPtr reference(ColumnId id, const Field& field) {
  return std::make_shared<const Expr>(ColumnRef{id, field.name}, Exprs(), field.type,
                                      field.attributes);
}

ExprPtr withArguments(const ExprPtr& expr, Exprs arguments) {
  if (arguments == expr->arguments) return expr;
  return std::make_shared<const Expr>(expr->node, std::move(arguments), expr->type,
                                      expr->attributes);
}

ExprPtr Rewriter::operator()(const ExprPtr& expr) {
  if (const auto known = done_.find(expr); known != done_.end()) return known->second;
  ExprPtr result = before_ ? before_(expr) : nullptr;
  if (!result) {
    result = withArguments(expr, detail::withEnoughStack([&] { return (*this)(expr->arguments); }));
    if (ExprPtr replaced = after_ ? after_(result) : nullptr) result = std::move(replaced);
  }
  return done_[expr] = result;
}

Exprs Rewriter::operator()(Exprs exprs) {
  for (ExprPtr& expr : exprs) expr = (*this)(expr);
  return exprs;
}

void forEachNode(std::span<const ExprPtr> roots, FunctionRef<void(const ExprPtr&)> visit) {
  std::unordered_set<const Expr*> seen;
  // Each node on the path, and the number of its arguments that have been entered.
  std::vector<std::pair<const ExprPtr*, std::size_t>> path;
  for (const ExprPtr& root : roots) {
    if (seen.insert(root.get()).second) path.emplace_back(&root, 0);
    while (!path.empty()) {
      const ExprPtr& node = *path.back().first;
      if (const std::size_t next = path.back().second++; next == node->arguments.size()) {
        visit(node);
        path.pop_back();
      } else if (seen.insert(node->arguments[next].get()).second) {
        path.emplace_back(&node->arguments[next], 0);
      }
    }
  }
}

Exprs columnsIn(std::span<const ExprPtr> exprs) {
  Exprs columns;
  std::unordered_set<ColumnId> seen;
  forEachNode(exprs, [&](const ExprPtr& node) {
    if (node->as<ColumnRef>() != nullptr && seen.insert(idOf(node)).second) columns.push_back(node);
  });
  return columns;
}

ColumnId idOf(const ExprPtr& column) {
  ISKRA_ASSERT(column->as<ColumnRef>() != nullptr);
  return column->as<ColumnRef>()->id;
}

ExprPtr freshReference(const ExprPtr& like) {
  return reference(newColumnId(), {nameOf(*like), like->type, like->attributes});
}

void encodeNode(Writer& out, const Expr& expr) {
  out.writeLength(expr.node.index());
  encode(out, typeName(expr.type));
  std::visit(
      detail::Overloaded{[&](const Name& name) { encode(out, name.text); }, [](const ColumnRef&) {},
                         [&](const Literal& constant) { encode(out, constant.value); },
                         [&](const Cast& cast) { encode(out, cast.orNull); },
                         [&](const Call& call) {
                           encode(out, std::pair(call.function->name, call.function->identity));
                         },
                         [&](const AggregateCall& call) {
                           encode(out, std::pair(call.function->name, call.isDistinct));
                         },
                         [&](const Alias& alias) { encode(out, alias.name); }},
      expr.node);
}

bool sameNode(const Expr& a, const Expr& b) {
  if (a.hash != b.hash || a.arguments.size() != b.arguments.size() ||
      localIdentity(a) != localIdentity(b))
    return false;
  std::array<BufferWriter, 2> encoded;
  encodeNode(encoded[0], a);
  encodeNode(encoded[1], b);
  return std::ranges::equal(encoded[0].view(), encoded[1].view());
}

bool sameExpr(const ExprPtr& a, const ExprPtr& b) {
  if (a->hash != b->hash) return false;
  std::set<std::pair<const Expr*, const Expr*>> seen;
  for (std::vector open{std::pair(a.get(), b.get())}; !open.empty();) {
    const auto [x, y] = open.back();
    open.pop_back();
    if (x == y || !seen.emplace(x, y).second) continue;
    if (!sameNode(*x, *y)) return false;
    for (std::size_t i = 0; i < x->arguments.size(); ++i)
      open.emplace_back(x->arguments[i].get(), y->arguments[i].get());
  }
  return true;
}

const Signature* signatureIn(const Expr& expr) {
  if (const auto* call = expr.as<Call>()) return call->signature.get();
  return expr.as<Cast>() != nullptr ? expr.as<Cast>()->signature.get() : nullptr;
}

bool isCall(const ExprPtr& expr, std::string_view name) {
  const auto* call = expr->as<Call>();
  return call != nullptr && call->function->isBuiltIn && call->function->name == name;
}

bool hasUserFunction(const ExprPtr& expr) {
  bool found = false;
  forEachNode({&expr, 1}, [&](const ExprPtr& node) {
    found = found || (node->as<Call>() != nullptr && !node->as<Call>()->function->isBuiltIn);
  });
  return found;
}

bool isBoolean(const ExprPtr& expr, bool truth) {
  return expr->as<Literal>() != nullptr && expr->as<Literal>()->value == Value(truth);
}

}  // namespace iskra::expr
