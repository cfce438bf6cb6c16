#include "iskra/ml/auto/target.hpp"

#include "iskra/detail/base/unicode.hpp"
#include "learners/linalg/kernels.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml::automl {
namespace {

constexpr std::int64_t kMostClasses = 1000;
constexpr std::int64_t kMostSpellings = 20 * kMostClasses;

std::int64_t countLabelled(const DataFrame& present, const Field& label) {
  const std::int64_t rows = present.count();
  if (rows == 0) fail("no row has a value for the label {}", inQuotes(label.name));
  return rows;
}

/// The columns "label" and "count", commonest first.
DataFrame frequenciesOf(const DataFrame& present, const Column& label) {
  return present.groupBy(label.alias("label")).count().orderBy({col("count").desc(), "label"});
}

/// The first few, and how many more there are.
std::string listed(const Names& items) {
  constexpr std::size_t kListed = 5;
  std::string list;
  for (std::size_t i = 0; i < std::min(items.size(), kListed); ++i)
    list += (i > 0 ? ", " : "") + items[i];
  return items.size() > kListed ? fmt::format("{} and {} more", list, items.size() - kListed)
                                : list;
}

/// Collective: pairs each label that is another spelling of a class with that class. Warns of the
/// labels that match none.
std::vector<std::pair<Value, Value>> respellings(const DataFrame& present, const Target& target) {
  const std::vector<Value> known(target.classes.begin(), target.classes.end());
  const Column text = col(target.column.name).cast(DataType::kString);
  std::map<std::string, std::string> byForm;
  for (const std::string& name : target.classes) byForm.emplace(caselessForm(name), name);
  std::vector<std::pair<Value, Value>> changes;
  Names merged;
  Names unseen;
  for (const Row& row :
       frequenciesOf(present.filter(!text.isin(known)), text).take(kMostSpellings)) {
    const auto label = row[0].as<std::string>();
    if (const auto found = byForm.find(caselessForm(label)); found != byForm.end()) {
      changes.emplace_back(label, found->second);
      merged.push_back(fmt::format("{} as {}", inQuotes(label), inQuotes(found->second)));
    } else {
      unseen.push_back(fmt::format("{} ({} row{})", inQuotes(label), row[1].toString(),
                                   row[1] == Value(1) ? "" : "s"));
    }
  }
  const std::string name = inQuotes(target.column.name);
  if (!merged.empty()) {
    present.context().note(fmt::format(
        "merged labels in {} that differ only in letter case, spaces or Unicode form: {}", name,
        listed(merged)));
  }
  if (!unseen.empty()) {
    present.context().warn(
        fmt::format("the model never saw these labels in {}, so their rows count as wrong: {}",
                    name, listed(unseen)));
  }
  return changes;
}

/// Keeps the first of the texts that share a `caselessForm`.
std::vector<Value> oneOfEachForm(const std::vector<Value>& texts) {
  std::set<std::string> forms;
  std::vector<Value> kept;
  std::ranges::copy_if(texts, std::back_inserter(kept), [&](const Value& text) {
    return forms.insert(caselessForm(text.as<std::string>())).second;
  });
  return kept;
}

}  // namespace

DataFrame Target::labelled(const DataFrame& data) const {
  const DataFrame present = data.dropna({.subset = {column.name}});
  const std::int64_t rows = countLabelled(present, column);
  if (const std::int64_t dropped = data.count() - rows; dropped > 0) {
    data.context().note(fmt::format("left out {} row{} with no {}", dropped,
                                    dropped == 1 ? "" : "s", inQuotes(column.name)));
  }
  if (!classifies()) {
    const auto finite = [name = inQuotes(column.name)](Inputs in, const RecordBatch&) {
      if (!allFinite(in[0]->doubles()))
        fail("the label {} is infinite; correct it, or name it in --null", name);
      return in[0];
    };
    return present.withColumn(kLabel,
                              derived("finite", 0, {col(column.name).cast(DataType::kDouble)},
                                      {DataType::kDouble, finite}));
  }
  const DataFrame texts = present.withColumn(kLabel, col(column.name).cast(DataType::kString))
                              .replace(respellings(present, *this), {kLabel});
  const StringIndexerModel indexer(
      {.inputCol = kLabel, .outputCol = kLabel, .handleInvalid = "keep"}, {classes});
  // Adding 0 drops the column's list of categories, whose extra one for unseen labels would
  // otherwise be learned as a class.
  return indexer.transform(texts).withColumn(kLabel, col(kLabel) + 0);
}

Target chooseTarget(const DataFrame& data, const std::string& label, const std::string& task,
                    bool exact) {
  constexpr std::int64_t kMostNumericClasses = 10;
  Target target{data.schema().field(label)};
  const std::string name = inQuotes(target.column.name);
  const bool numeric = isNumeric(target.column.type);
  const DataFrame values = data.select({col(label).alias("label")}).dropna();
  const std::int64_t rows = countLabelled(values, target.column);
  if (task == "regression" && !numeric && target.column.type != DataType::kBoolean) {
    fail("the label {} is of type {}, but regression needs numbers; see `iskra describe`", name,
         typeName(target.column.type));
  }
  const DataFrame distinct = values.distinct();
  std::int64_t count = task == "regression" ? 0 : distinct.count();
  const auto allWhole = [&] { return distinct.filter(col("label") % 1 != 0).isEmpty(); };
  const bool fewValues =
      count == 2 || (count <= kMostNumericClasses && rows >= 3 * count && numeric && allWhole());
  if (task == "regression" || (task.empty() && numeric && !fewValues)) {
    data.context().note(fmt::format("{} is a number, so this is regression{}", name,
                                    task.empty() ? "; --task says otherwise" : ""));
    return target;
  }
  std::vector<Value> classes;
  if (count <= kMostSpellings) {
    for (const Row& row : frequenciesOf(values, "label").collect()) classes.push_back(row[0]);
    if (!exact && target.column.type == DataType::kString) classes = oneOfEachForm(classes);
    count = std::ssize(classes);
  }
  if (count == 1)
    fail("the label {} has only the value {}, so there is nothing to learn", name,
         inQuotes(classes[0].toString()));
  if (count > kMostClasses || (task.empty() && count > kMostNumericClasses && 2 * count > rows)) {
    fail(
        "the label {} has {} different values in {} rows, too many for classes; if they should be "
        "numbers, correct those that are not",
        name, count, rows);
  }
  const DataFrame sorted = distinct.filter(col("label").isin(classes)).orderBy("label");
  for (const Row& row : sorted.select(col("label").cast(DataType::kString)).collect())
    target.classes.push_back(row[0].as<std::string>());
  data.context().note(fmt::format("{} has {} different values, so this is classification{}", name,
                                  count, numeric && task.empty() ? "; --task says otherwise" : ""));
  return target;
}

}  // namespace iskra::ml::automl
