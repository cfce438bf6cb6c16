// Functions and casts against Spark's answers, which tests/cases/record_spark_functions.py wrote
// down.

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "engine/frame/frames.hpp"
#include "iskra/detail/frame/row_pipeline.hpp"

namespace iskra::test {
namespace {
using Json = nlohmann::json;

/// The type and text of the result, or nothing for an error.
Json answerTo(const std::string& name, const Json& arguments) {
  Schema texts;
  std::vector<Value> values;
  std::vector<Column> operands;
  for (const Json& argument : arguments) {
    const std::string type = argument[0];
    texts.push_back({fmt::format("c{}", texts.size()), DataType::kString});
    values.push_back(argument[1].is_null() ? Value() : argument[1].get<std::string>());
    operands.push_back(type == "constant" ? lit(std::stoi(argument[1].get<std::string>()))
                       : type == "void"   ? lit(null)
                                          : col(texts.back().name).cast(type));
  }
  try {
    detail::RowPipeline steps(texts);
    const Column result =
        name.starts_with("cast:") ? operands[0].cast(name.substr(5)) : callFunction(name, operands);
    steps.withColumns({result.alias("result"), col("result").cast("string").alias("text")});
    const Value text = steps.apply(values)->back();
    return {typeName(steps.schema().field("result").type),
            text.isNull() ? Json() : Json(text.toString())};
  } catch (const Error&) {
    return Json::array();
  }
}

/// Spark's answer, with its type under Iskra's name.
Json expectedOf(const Json& line) {
  if (line.size() == 2) return Json::array();
  std::string type = line[2];
  // Iskra has one type for all intervals of days.
  if (type == "interval day")
    return {"interval day to second",
            line[3].is_null()
                ? Json()
                : Json(std::regex_replace(line[3].get<std::string>(), std::regex("' DAY"),
                                          " 00:00:00' DAY TO SECOND"))};
  // Java may print one more digit of the same double.
  if (type == "double" && !line[3].is_null())
    return {type, Value(std::strtod(line[3].get<std::string>().c_str(), nullptr)).toString()};
  // In C++, a function's integer has 64 bits unless an operand's type decides.
  const bool followsOperands =
      std::regex_match(line[0].get<std::string>(),
                       std::regex("cast:.*|[-+*%]|negative|abs|round|coalesce|greatest|array|map"));
  type = std::regex_replace(type, std::regex("\\bint\\b"), followsOperands ? "int32" : "bigint");
  return {typeName(parseTypeName(type)), line[3]};
}

TEST(SparkFunctions, GiveSparksTypesValuesAndErrors) {
  // No job is involved, so one rank is enough.
  if (!sc().isRoot()) return;
  std::ifstream lines(ISKRA_TEST_CASES "/spark_functions.jsonl");
  int count = 0;
  for (std::string text; std::getline(lines, text); ++count) {
    const Json line = Json::parse(text);
    const Json answer = answerTo(line[0], line[1]);
    EXPECT_TRUE(answer == expectedOf(line)) << text << " gave " << answer;
  }
  EXPECT_GT(count, 2000);
}

}  // namespace
}  // namespace iskra::test
