#include "plan/table.hpp"

#include "iskra/detail/base/stack.hpp"

// Name resolution.
namespace iskra::plan {
namespace {
using expr::idOf;

/// Throws `Error` if columns with different values pass.
const TableColumn* onlyOne(const std::vector<TableColumn>& columns, std::string_view name,
                           FunctionRef<bool(const TableColumn&)> test) {
  const TableColumn* found = nullptr;
  for (const TableColumn& column : columns) {
    if (!test(column)) continue;
    if (found != nullptr && idOf(found->value) != idOf(column.value)) detail::failAmbiguous(name);
    found = &column;
  }
  return found;
}

/// The parts between points. Two backticks inside backticks are one.
Names splitPath(std::string_view text) {
  Names parts(1);
  bool isQuoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '`' && !(isQuoted && text.substr(i).starts_with("``"))) {
      isQuoted = !isQuoted;
    } else if (text[i] == '.' && !isQuoted) {
      parts.emplace_back();
    } else {
      parts.back() += text[i];
      i += text[i] == '`' ? 1 : 0;
    }
  }
  return parts;
}

/// Follows a column of one table up through the joins above that table.
class Tracer {
 public:
  explicit Tracer(const expr::Name& name) : name_(name) {}

  /// The identities that the column has at `plan`: one for each place where its table is used.
  const std::set<ColumnId>& identitiesAt(const LogicalPlan& plan) {
    if (const auto known = known_.find(&plan); known != known_.end()) return known->second;
    return known_[&plan] = detail::withEnoughStack([&] { return trace(plan); });
  }

 private:
  std::set<ColumnId> trace(const LogicalPlan& plan) {
    if (plan.serial == name_.plan) return {name_.identity};
    if (plan.serial < name_.plan || plan.inputs.empty()) return {};
    const auto* const join = plan.as<Join>();
    if (join == nullptr) return identitiesAt(*plan.inputs[0]);
    // A table that is itself one side is meant, and not its use inside the other.
    const auto isSide = [&](std::size_t side) { return plan.inputs[side]->serial == name_.plan; };
    std::set<ColumnId> all;
    if (isSide(0) || !isSide(1)) all = identitiesAt(*plan.inputs[0]);
    if (isSide(0) && !isSide(1)) return all;
    for (const ColumnId identity : identitiesAt(*plan.inputs[1]))
      all.insert(join->newIdentities.contains(identity) ? join->newIdentities.at(identity)
                                                        : identity);
    return all;
  }

  const expr::Name& name_;
  std::unordered_map<const LogicalPlan*, std::set<ColumnId>> known_;
};

}  // namespace

DroppedColumns::~DroppedColumns() {
  detail::withEnoughStack([this] { earlier.reset(); });
}

Exprs Table::references() const {
  Exprs all(columns.size());
  std::ranges::transform(columns, all.begin(), &TableColumn::value);
  return all;
}

Schema Table::schema() const {
  Schema fields;
  fields.reserve(columns.size());
  for (const TableColumn& column : columns)
    fields.push_back({column.name(), column.value->type, column.value->attributes});
  return fields;
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  const TableColumn* const found = onlyOne(
      columns, name, [&](const TableColumn& column) { return sameName(column.name(), name); });
  return found != nullptr ? std::optional<std::size_t>(found - columns.data()) : std::nullopt;
}

std::size_t Table::indexOf(std::string_view name) const {
  if (const auto index = find(name)) return *index;
  detail::failUnknown(name, schema().names());
}

ExprPtr Table::pointAt(std::size_t index) const {
  const TableColumn& column = columns[index];
  return std::make_shared<const expr::Expr>(
      expr::Name{column.name(), plan->serial, idOf(column.value), column.identity}, Exprs());
}

ExprPtr renamed(const ExprPtr& column, const std::string& name) {
  if (column->as<expr::ColumnRef>()->name == name) return column;
  return expr::reference(idOf(column), {name, column->type, column->attributes});
}

Scope::Scope(const Table& table, bool findsDropped)
    : table_(table),
      findsDropped_(findsDropped),
      resolver_([this](const expr::Name& name) { return find(name); }) {}

std::optional<TableColumn> Scope::columnNamedBy(const ExprPtr& expr) {
  if (expr->as<expr::Name>() == nullptr) return std::nullopt;
  auto [column, fields] = findPath(*expr->as<expr::Name>());
  return fields.empty() ? std::optional(std::move(column)) : std::nullopt;
}

ExprPtr Scope::find(const expr::Name& name) {
  const auto [column, fields] = findPath(name);
  ExprPtr value = column.value;
  for (const std::string& field : fields)
    value = expr::call("get_field", {value, expr::literal(field)});
  return value;
}

std::optional<TableColumn> Scope::amongDropped(std::string_view name, Test test) {
  for (const DroppedColumns* some = table_.dropped.get(); some != nullptr;
       some = some->earlier.get()) {
    if (const TableColumn* found = onlyOne(some->columns, name, test)) {
      droppedInUse_.push_back(idOf(found->value));
      return *found;
    }
  }
  return std::nullopt;
}

// Without an answer, the name alone decides. That is safe unless a join has brought in another
// table's column of that name.
std::optional<TableColumn> Scope::byIdentity(const expr::Name& name) {
  const auto isUsed = [&](Tracer& tracer) { return !tracer.identitiesAt(*table_.plan).empty(); };
  Tracer tracer(name);
  ColumnId identity = name.identity;
  if (table_.hasSelfJoins && isUsed(tracer)) {
    const std::set<ColumnId>& all = tracer.identitiesAt(*table_.plan);
    if (all.size() > 1) {
      fail(
          "{} is of a table that is on both sides of a join; give each side a name with alias, and "
          "write col(\"side.{}\")",
          inQuotes(name.text), printable(name.text));
    }
    identity = *all.begin();
  }
  const auto isIt = [&](const TableColumn& column) { return column.identity == identity; };
  if (const TableColumn* found = onlyOne(table_.columns, name.text, isIt)) return *found;
  if (!table_.hasJoins && table_.find(name.text)) return std::nullopt;
  if (auto found = amongDropped(name.text, isIt)) return found;
  if (table_.hasJoins && isUsed(tracer))
    fail("that table's column {} is no longer there; keep it until it is used",
         inQuotes(name.text));
  return std::nullopt;
}

std::pair<TableColumn, Names> Scope::findPath(const expr::Name& name) {
  if (const auto found = name.identity != 0 ? byIdentity(name) : std::nullopt) return {*found, {}};
  const auto lookUp = [&](const std::string* qualifier,
                          const std::string& own) -> std::optional<TableColumn> {
    const auto matches = [&](const TableColumn& column) {
      return sameName(column.name(), own) &&
             (qualifier == nullptr ||
              (column.qualifier && sameName(*column.qualifier, *qualifier)));
    };
    const TableColumn* found = onlyOne(table_.columns, own, matches);
    if (found == nullptr) found = onlyOne(offered_, own, matches);
    std::optional<TableColumn> column = found != nullptr ? std::optional(*found)
                                        : findsDropped_ || qualifier != nullptr
                                            ? amongDropped(own, matches)
                                            : std::nullopt;
    if (column) column->value = renamed(column->value, own);
    return column;
  };
  if (const auto found = lookUp(nullptr, name.text)) return {*found, {}};
  const Names parts = splitPath(name.text);
  if (const auto found = parts.size() > 1 ? lookUp(parts.data(), parts[1]) : std::nullopt)
    return {*found, {parts.begin() + 2, parts.end()}};
  if (const auto found = lookUp(nullptr, parts[0]);
      found && (parts.size() == 1 || found->value->type == DataType::kStruct))
    return {*found, {parts.begin() + 1, parts.end()}};
  detail::failUnknown(name.text, table_.schema().names());
}

}  // namespace iskra::plan
