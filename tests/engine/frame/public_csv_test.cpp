#include <nlohmann/json.hpp>

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

using Json = nlohmann::json;

void expectColumns(const DataFrame& data, const Json& expected) {
  ASSERT_EQ(data.schema().size(), expected["column_count"]);
  EXPECT_EQ(data.count(), expected["rows"]);
  const std::vector<ColumnSummary> summaries = data.summarize();
  for (const Json& column : expected["columns"]) {
    const ColumnSummary& found = summaries.at(column["index"]);
    SCOPED_TRACE(found.name);
    if (column["type"] != "any") {
      EXPECT_THAT(column["type"].get<std::string>(),
                  testing::HasSubstr(std::string(typeName(found.type))));
    }
    if (column["name"].is_string()) {
      EXPECT_THAT(found.name, testing::StartsWith(column["name"].get<std::string>()));
    }
    EXPECT_EQ(found.nulls, column["nulls"]);
    if (!column.contains("mean")) continue;
    EXPECT_NEAR(found.mean.as<double>(), column["mean"],
                1e-9 * std::abs(column["mean"].get<double>()));
  }
}

TEST(PublicCsv, EveryFileGivesItsExpectedResult) {
  const std::string list = sharedFile("cases/csv/expected.json");
  if (list.empty()) GTEST_SKIP() << "the public CSV files are absent";
  const Json files = Json::parse(readFile(list));
  for (const auto& entry : files.items()) {
    for (const int partitions : {0, 16}) {
      SCOPED_TRACE(entry.key());
      const Json& expected = entry.value();
      const std::string path = sharedFile("cases/csv/" + entry.key());
      CsvOptions options{.numPartitions = partitions};
      if (expected.contains("error_contains")) {
        EXPECT_ERROR(readCsv(sc(), path, options), "line 6", "column");
        continue;
      }
      if (expected["encoding"] != "utf-8") {
        EXPECT_ERROR(readCsv(sc(), path, options), "line 2", "encoding");
        options.encoding = expected["encoding"];
      }
      expectColumns(readCsv(sc(), path, options), expected);
      options.inferSchema = false;
      const Rows rows = readCsv(sc(), path, options).collect();
      for (const Json& cell : expected["cells"]) {
        EXPECT_EQ(rows.at(cell[0]).at(cell[1]),
                  cell[2].is_null() ? Value() : cell[2].get<std::string>());
      }
    }
  }
}

TEST(PublicCsv, QuotedLineBreaksSurviveEveryCut) {
  const std::string path = ISKRA_TEST_CASES "/quoted_newlines.csv";
  for (int partitions = 1; partitions <= 40; ++partitions) {
    const auto rows =
        readCsv(sc(), path, {.numPartitions = partitions}).rdd<int, std::string, int>().collect();
    ASSERT_EQ(rows.size(), 30);
    int id = 0;
    int amount = 0;
    for (const auto& row : rows) {
      EXPECT_EQ(std::get<0>(row), ++id);
      amount += std::get<2>(row);
    }
    EXPECT_EQ(amount, 1395);
    EXPECT_EQ(std::ranges::count(std::get<1>(rows[14]), '\n'), 40);
  }
}

}  // namespace
}  // namespace iskra::test
