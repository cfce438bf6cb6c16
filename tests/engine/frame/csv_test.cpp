#include <random>

#include "engine/frame/csv_texts.hpp"

namespace iskra::test {
namespace {

using testing::IsEmpty;

TEST(Csv, FindsTypesFromAllCells) {
  const Outcome outcome = readText(
      "n,x,flag,day,time,zip,big,none,na\n"
      "+5,1,TRUE,2024-02-29,2024-02-29,007,1,,NA\n"
      "-12345678901234567,1e3,false,1 Mar 2024,2024-03-01T10:00Z,10,12345678901234567890,,3\n"
      " 3 ,NaN,,\"Mar 2, 2024\",\"3/13/2024 1:05 PM\",11,2,\"\",n/a\n");
  EXPECT_EQ(outcome.types,
            "n:integer x:double flag:boolean day:date time:timestamp zip:string big:string "
            "none:string na:integer");
  EXPECT_EQ(outcome.rows,
            "5|1.0|true|2024-02-29|2024-02-29 00:00:00|007|1|NULL|NULL; "
            "-12345678901234567|1000.0|false|2024-03-01|2024-03-01 "
            "10:00:00|10|12345678901234567890|NULL|3; "
            "3|NaN|NULL|2024-03-02|2024-03-13 13:05:00|11|2|NULL|NULL");
  EXPECT_THAT(outcome.notes, mentions("read 'NA' as null in 'na'", "line 2, column 'zip': '007'"));
}

TEST(Csv, ReadsFilesAsPeopleSaveThem) {
  const Outcome clean =
      readText("town,fee,paid\nOslo,1234.5,2024-01-13\n5\" pipe,-2,2024-02-01\nŁódź,,2024-03-04\n");
  EXPECT_THAT(clean.notes, IsEmpty());
  for (const char* text :
       {"\xEF\xBB\xBF\"town\",fee,paid\r\nOslo,1234.5,2024/1/13\r\n\"5\"\" "
        "pipe\",-2,2024/2/1\r\nŁódź,,2024/3/4",
        "Fees, by town\r\r town ,fee,paid\rOslo , \"1,234.5\" ,1/13/24\r , ,\r5\" "
        "pipe,\u22122,2/1/24\r\rŁódź, - ,3/4/24,\r",
        "sep=;\ntown;fee;paid\nOslo;1.234,5;13.01.2024\n5\" "
        "pipe;-2;01.02.2024\nŁódź;NULL;04.03.2024\n;;\n",
        "Fees\t\t\ntown\tfee\tpaid\nOslo\t1 234,50\t13/01/2024\n5\" "
        "pipe\t-2\t01/02/2024\nŁódź\t\t04/03/2024\n",
        "town|fee|paid\nOslo|1234.5|13-Jan-24\n5\" pipe|-2|1-Feb-24\nŁódź|#N/A|4-Mar-24\n"}) {
    const Outcome outcome = readText(text);
    EXPECT_EQ(outcome.types, clean.types) << text;
    EXPECT_EQ(outcome.rows, clean.rows) << text;
  }
  EXPECT_EQ(readText("a,,A,b\n1,2,3\n").types, "a0:integer _c1:integer A2:integer b:string");
  EXPECT_EQ(readText("1.5,x\n2,y\n").rows, "1.5|x; 2.0|y");
  EXPECT_EQ(readText("country,2019,2020\nPL,1,2\n").rows, "PL|1|2");
  EXPECT_EQ(readText(std::string("\xFF\xFEn\0\n\0\xF3\0", 8), {.encoding = "utf-16"}).rows, "ó");
}

TEST(Csv, NamesWhatIsAmbiguous) {
  EXPECT_THAT(readText("d\n01/02/2024\n").notes, mentions("line 2", "day and month", "dayFirst"));
  EXPECT_EQ(readText("d\n01/02/2024\n", {.dayFirst = true}).rows, "2024-02-01");
  EXPECT_ERROR(readText("a\tb\nx\t1,234\n"), "line 2", "'1,234'", "set decimal");
  EXPECT_EQ(readText("a\tb\nx\t1,234\n", {.decimal = ','}).rows, "x|1.234");
  EXPECT_EQ(readText("a,b\n\"$1,200.50\",3 €\n-$2,$3\n").rows, "1200.5|3 €; -2.0|$3");
  EXPECT_THAT(readText("a,b\nx,3 kg\ny,4 kg\n").notes, mentions("'3 kg' has a unit"));
  EXPECT_EQ(readText("a;b\n0,5;1.234\n").rows, "0.5|1234");
  EXPECT_THAT(readText("a\n1\n2\nabout 3\n4\n").notes,
              mentions("line 4", "'about 3'", "read as text"));
}

TEST(Csv, FaultsNameTheLineAtAnyCut) {
  std::string start = "id,note\n";
  for (int i = 0; i < 50; ++i) start += fmt::format("{},\"two\r\nlines\"\n", i);
  for (const int partitions : {1, 7, 64}) {
    const auto read = [&](const std::string& rest, CsvOptions options = {}) {
      options.numPartitions = partitions;
      readText(start + rest + "8,x\n9,1,2,3\n", options);
    };
    EXPECT_ERROR(read("7,a,b\n"), "data.csv, line 102", "3 cells", "2 columns");
    EXPECT_ERROR(read("7,\"open\n"), "line 102, column 2 ('note')", "not closed");
    EXPECT_ERROR(read("7,\"open\n7,\"shut\"\n"), "line 102, column 2", "not closed");
    EXPECT_ERROR(read("7,\"open \xE9" + std::string(5000, '\n')), "line 102", "not closed");
    EXPECT_ERROR(read("7,caf\xE9\n"), "line 102, column 2", "UTF-8", "encoding");
    EXPECT_ERROR(readText(start + "\nx,y\n",
                          {.types = {{"ID", DataType::kInteger}}, .numPartitions = partitions}),
                 "line 103, column 1 ('id')", "'x'");
  }
  const TempFolder folder;
  const DataFrame data = readCsv(sc(), folder.write("data.csv", start + "50,7\n"));
  EXPECT_ERROR(data.filter(col("id") > 39).select({col("note").cast("int")}).collect(),
               "data.csv, line 82", "'note'");
  EXPECT_ERROR(readText("\n\n"), "empty");
  EXPECT_ERROR(readText(std::string(200'000, ',') + "x"), "131072 columns");
}

TEST(Csv, ChecksHeadersAcrossFiles) {
  const TempFolder folder;
  folder.write("a.csv", "n,x\n1,2\n");
  folder.write("b.csv", "");
  folder.write("c.csv", "N,X\r\n3,4.5\r\n");
  EXPECT_EQ(textOf(readCsv(sc(), folder.path())), "1|2.0; 3|4.5");
  folder.write("d.csv", "n,y\n5,6\n");
  EXPECT_ERROR(readCsv(sc(), folder / "*.csv"), "d.csv, line 1", "lacks 'x'", "a.csv has");
}

Value randomValue(std::mt19937_64& random, DataType type) {
  const auto digits = static_cast<std::int64_t>(random()) >> (random() % 64);
  if (random() % 8 == 0) return null;
  switch (type) {
    case DataType::kBoolean: return digits % 2 == 0;
    case DataType::kInteger: return digits;
    case DataType::kDouble: return static_cast<double>(digits) / std::pow(10, random() % 20);
    case DataType::kDate: return Date{digits % 99'999};
    case DataType::kTimestamp: return Timestamp{digits % 9'000'000'000'000'000};
    default: break;
  }
  std::string text = "t";
  for (auto left = random() % 9 * (random() % 16 == 0 ? 30 : 1); left > 0; --left) {
    text +=
        std::array{"a", "ó", ",", ";", "\t", "|", "\"", "\n", "\r\n", " ", "1"}.at(random() % 11);
  }
  return text;
}

struct RandomTable {
  explicit RandomTable(std::mt19937_64& random) : rows(1 + random() % 60) {
    for (auto count = 2 + random() % 5; schema.size() < count;) {
      schema.push_back(
          {fmt::format("c{}", schema.size()), static_cast<DataType::Kind>(1 + random() % 6)});
    }
    for (Row& row : rows) {
      for (const Field& field : schema) {
        // Each column has a value to be known by, and no row is blank.
        do
          row.resize(static_cast<std::size_t>(&field - schema.data())),
              row.push_back(randomValue(random, field.type));
        while (row.back().isNull() && (&row == rows.data() || row.size() == 1));
      }
    }
  }

  Schema schema;
  Rows rows;
};

RC_GTEST_PROP(Csv, ReadsRandomTablesInRandomDialectsAtRandomCuts, ()) {
  std::mt19937_64 random(anySeed());
  const RandomTable table(random);
  const char delimiter = ",;\t|"[random() % 4];
  const std::string lineEnd = std::array{"\n", "\r\n", "\r"}.at(random() % 3);
  const std::string padding(random() % 3 == 0 ? 1 : 0, ' ');
  const bool quoteAll = random() % 4 == 0;
  std::string text = random() % 2 == 0 ? "\xEF\xBB\xBF" : "";
  const auto addLine = [&](const auto& cells) {
    for (const auto& item : cells) {
      const Value& cell = item;
      std::string shown = cell.isNull() ? "" : cell.toString();
      if (cell.type() == DataType::kDouble && delimiter == ';')
        std::ranges::replace(shown, '.', ',');
      if (quoteAll || shown.ends_with(' ') || shown.ends_with('\t') ||
          shown.find_first_of({delimiter, '\r', '\n'}) != std::string::npos) {
        for (std::size_t at = 0; (at = shown.find('"', at)) != std::string::npos; at += 2)
          shown.insert(at, 1, '"');
        shown = fmt::format("\"{}\"", shown);
      }
      text += fmt::format("{0}{1}{0}{2}", padding, shown, delimiter);
    }
    text.pop_back();
    text += random() % 9 == 0 ? lineEnd + lineEnd : lineEnd;
  };
  addLine(table.schema.names());
  for (const Row& row : table.rows) addLine(row);
  RC_LOG() << text;
  RC_ASSERT(readText(text, {.numPartitions = static_cast<int>(1 + random() % 50)}).rows ==
            textOf(table.rows));
}

RC_GTEST_PROP(Csv, WritesWhatReadsBackTheSame, ()) {
  std::mt19937_64 random(anySeed());
  RandomTable table(random);
  table.rows.emplace_back(table.schema.size());
  const bool withMarker = random() % 2 == 0;
  for (std::size_t i = 0; i < table.schema.size(); ++i) {
    if (table.schema[i].type == DataType::kString)
      table.rows[0][i] = std::array{withMarker ? "" : "007", "NULL", " x"}.at(random() % 3);
  }
  const TempFolder folder;
  createDataFrame(sc().parallelize(table.rows, 3), table.schema)
      .writeCsv(folder / "out", {.nullValue = withMarker ? "NULL" : "",
                                 .compression = static_cast<Compression>(random() % 3)});
  CsvOptions options{.schema = table.schema};
  if (withMarker) options.nullValue = "NULL";
  RC_ASSERT(readCsv(sc(), folder / "out", options).collect() == table.rows);
}

TEST(Csv, RowsAndQuotesCrossChunks) {
  std::string text = "id,note\n";
  for (int i = 0; i < 3000; ++i)
    text += fmt::format("{},\"{}\"\r\n", i,
                        std::string(i == 1500 ? 700'000 : 300, i % 2 == 0 ? '\n' : ','));
  const TempFolder folder;
  const std::string path = folder.write("data.csv", text);
  for (const int partitions : {1, 0}) {
    EXPECT_EQ(
        textOf(readCsv(sc(), path, {.numPartitions = partitions})
                   .select({functions::sum("id"), functions::sum(functions::length("note"))})),
        "4498500|1599700");
  }
}

}  // namespace
}  // namespace iskra::test
