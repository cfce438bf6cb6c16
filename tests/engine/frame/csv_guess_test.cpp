#include <filesystem>
#include <random>

#include "engine/frame/csv_texts.hpp"

namespace iskra::test {
namespace {

using testing::IsEmpty;

/// Far more than the first rows that the layout is guessed from.
std::string repeated(std::string_view line, int count = 3000) {
  std::string text;
  while (count-- > 0) text += line;
  return text;
}

std::string lastRowOf(const Outcome& outcome) {
  return outcome.rows.substr(outcome.rows.rfind("; ") + 2);
}

TEST(CsvQuotes, BackslashesAreFoundHoweverLateTheyCome) {
  for (const int partitions : {1, 9}) {
    for (const auto& [cell, text] : {std::pair{R"("a \"b\", c")", R"(a "b", c)"},
                                     {R"("5\"")", R"(5")"},
                                     {R"("\"x\\")", R"("x\)"},
                                     {R"("5\", 6\"")", R"(5", 6")"}}) {
      for (const int before : {1, 3000}) {
        const Outcome outcome =
            readText("n,t,m\n" + repeated("1,C:\\dir,2\n", before) + "3," + cell + ",4\n",
                     {.numPartitions = partitions});
        EXPECT_EQ(lastRowOf(outcome), fmt::format("3|{}|4", text));
        EXPECT_THAT(outcome.rows, testing::StartsWith("1|C:\\dir|2"));
        EXPECT_THAT(outcome.notes, mentions("backslash"));
      }
    }
  }
  EXPECT_ERROR(readText("n,t\n" + repeated("1,x\n") + "2,\"a \\\"b\\\", c\"\n3,4,5\n"), "line 3003",
               "3 cells");
}

TEST(CsvQuotes, ABackslashThatEscapesNothingStays) {
  const Outcome outcome =
      readText("path,json\n\"C:\\dir\\\",\"{\"\"a\"\":\"\"b\\\"\"c\"\"}\"\n\"Big\" Joe,x\n");
  EXPECT_EQ(outcome.rows, "C:\\dir\\|{\"a\":\"b\\\"c\"}; \"Big\" Joe|x");
  EXPECT_THAT(outcome.notes, IsEmpty());
}

RC_GTEST_PROP(CsvQuotes, WhatSparkWritesReadsBackAtRandomCuts, ()) {
  std::mt19937_64 random(anySeed());
  std::string text = "n,t\n0,\"a\\\"b\"\n";
  Rows rows{{0, "a\"b"}};
  for (auto left = random() % 60; left > 0; --left) {
    std::string cell = "t";
    for (auto size = random() % 80; size > 0; --size) cell += "a\\\\\"\",\n"[random() % 7];
    std::string escaped;
    for (const char next : cell)
      escaped += next == '"' || next == '\\' ? std::string{'\\', next} : std::string{next};
    const bool needsQuotes = cell.find_first_of("\",\n") != std::string::npos;
    text += needsQuotes ? fmt::format("{},\"{}\"\n", left, escaped)
                        : fmt::format("{},{}\n", left, cell);
    rows.push_back({left, cell});
  }
  RC_LOG() << text;
  RC_ASSERT(readText(text, {.numPartitions = static_cast<int>(1 + random() % 20)}).rows ==
            textOf(rows));
}

TEST(CsvQuotes, StrayOnesThatPairUpAreNamed) {
  const std::string late = "n,t,x\n" + repeated("1,a,2\n") + "2,\"Heavy,3\n3,b,4\n4,pipe 12\",5\n";
  for (const int partitions : {1, 64}) {
    EXPECT_ERROR(readText(late, {.numPartitions = partitions}), "line 3002", "CsvQuoting::kNone");
    EXPECT_THAT(readText(late, {.numPartitions = partitions, .quoting = CsvQuoting::kNone}).rows,
                testing::EndsWith("2|\"Heavy|3; 3|b|4; 4|pipe 12\"|5"));
  }
  EXPECT_EQ(lastRowOf(readText(late, {.quoting = CsvQuoting::kDoubled})),
            "2|Heavy,3\n3,b,4\n4,pipe 12|5");
  EXPECT_ERROR(readText("n,t,x\n1,a,2\n2,\",3\n3,\",4\n"), "line 3", "looks like a row");
  EXPECT_EQ(readText("who,where\nAnn,\"1 High St\nLeeds, UK\"\n").rows, "Ann|1 High St\nLeeds, UK");
  EXPECT_EQ(readText("n,where,x\n1,\"1, High St\nLeeds, UK\",2\n").rows,
            "1|1, High St\nLeeds, UK|2");
}

TEST(CsvShortRows, GetNullsOnlyIfTheirCellsFit) {
  const Outcome ragged = readText("n,t,x\n1,a,2\n2,b\n3\n4,c,5\n");
  EXPECT_EQ(ragged.rows, "1|a|2; 2|b|NULL; 3|NULL|NULL; 4|c|5");
  EXPECT_THAT(ragged.notes, mentions("2 short rows", "line 3"));
  EXPECT_EQ(readText("x,t\n1,a\n1.5\n").rows, "1.0|a; 1.5|NULL");

  const std::string start = "n,who,floor,kwh,day\n" + repeated("1,Ann,2,120.5,2024-01-13\n");
  for (const int partitions : {1, 16}) {
    const auto read = [&](const std::string& rest) {
      readText(start + rest, {.numPartitions = partitions});
    };
    EXPECT_ERROR(read("2,Bob,98.1\n"), "line 3002", "'98.1'", "'floor'", "types");
    EXPECT_ERROR(read("2,3\n"), "line 3002", "'3'", "'who'");
    EXPECT_ERROR(read("2,Bob,3,2024-01-14\n"), "line 3002", "'kwh'");
    EXPECT_ERROR(read("Source: the meters\n"), "line 3002", "'n'");
    EXPECT_ERROR(read("2,Bob,3,12"), "line 3002", "cut off");
  }
  EXPECT_EQ(lastRowOf(readText(start + "2,Bob,98.1\n", {.types = {{"floor", DataType::kDouble}}})),
            "2|Bob|98.1|NULL|NULL");
}

TEST(CsvNumbers, AreReadAsPeopleWriteThem) {
  const Outcome outcome = readText(
      "rate,debit,temp,ratio,zip\n"
      "12%,(12),05.3,inf,01234\n1.1 "
      "%,12-,07,#DIV/0!,98765\n-100%,\"($1,200.50)\",-02.5,#VALUE!,00501\n");
  EXPECT_EQ(outcome.types, "rate:double debit:double temp:double ratio:double zip:string");
  EXPECT_EQ(
      outcome.rows,
      "0.12|-12.0|5.3|Infinity|01234; 0.011|-12.0|7.0|NULL|98765; -1.0|-1200.5|-2.5|NULL|00501");
  EXPECT_THAT(outcome.notes, mentions("percentages", "brackets", "'#DIV/0!'", "'#VALUE!'"));
  EXPECT_EQ(readText("t\n" + repeated("05\n") + "7.5\n", {.numPartitions = 4}).types, "t:double");
  EXPECT_EQ(readText("code,x\n01E5,01e5\n02E7,1.5\n").rows, "01E5|100000.0; 02E7|1.5");
  EXPECT_EQ(readText("a,b,c,d\n(-1),1-2,%,--1\n").types, "a:string b:string c:string d:string");
  EXPECT_EQ(readText("a,b\n-999.0,-999\n1.5,2\n", {.nullValue = "-999"}).rows, "NULL|NULL; 1.5|2");
}

TEST(CsvNumbers, TakeAGivenDecimalOrNarrowType) {
  const TempFolder folder;
  const std::string path = folder.write("a.csv", "price;n\n12345678901234567,89;300\n-0,005;\n");
  const auto readAs = [&](const DataType& whole) {
    return readCsv(sc(), path, {.types = {{"price", DataType::decimal(20, 2)}, {"n", whole}}});
  };
  EXPECT_EQ(textOf(readAs(parseTypeName("smallint"))), "12345678901234567.89|300; -0.01|NULL");
  EXPECT_ERROR(readAs(parseTypeName("tinyint")).collect(), "a.csv", "300");
}

TEST(CsvNumbers, LongIdsStayExact) {
  for (const char* id : {"1234567890123456789", "9007199254740993", "-9007199254740993"}) {
    const std::string text = fmt::format("id\nNaN\n{}{}\n", repeated("1\n"), id);
    const Outcome outcome = readText(text, {.numPartitions = 3});
    EXPECT_THAT(outcome.rows, testing::StartsWith("NULL; 1;"));
    EXPECT_EQ(lastRowOf(outcome), id);
    EXPECT_THAT(outcome.notes, mentions("'NaN' as null"));
    EXPECT_EQ(readText(text + "0.5\n").types, "id:string");
  }
  EXPECT_EQ(readText("x\n1\nNaN\n").rows, "1.0; NaN");
  EXPECT_EQ(readText("x\n0.5\n1234567890123456800\n").types, "x:double");
}

TEST(CsvNumbers, AFileHasOneDecimalMark) {
  EXPECT_EQ(readText("a,b\n12.400,\"1,75\"\n").rows, "12400|1.75");
  EXPECT_EQ(readText("a,b\n12.400,3\n").rows, "12.4|3");
  EXPECT_EQ(readText("a;b\n12.400;1.75\n").rows, "12.4|1.75");
  EXPECT_ERROR(readText("a;b\n85.000;2\n"), "line 2", "'85.000'", "set decimal");
  EXPECT_ERROR(readText("a;b\nx;1,5\ny;1.5\n"), "line 2", "'1,5'", "'1.5' on line 3",
               "set decimal");
  const std::string mixed = "a,b\n" + repeated("12.400,\"1,75\"\n") + "12.4,2\n";
  EXPECT_ERROR(readText(mixed), "'12.4' on line 3002");
  EXPECT_EQ(readText(mixed, {.decimal = '.'}).types, "a:double b:string");
}

TEST(CsvDates, ShortYearsTakeTheShortestSpanNearestTo2000) {
  const auto read = [](std::string_view first, std::string_view second) {
    return readText(fmt::format("d\n13/01/{}\n14/01/{}\n", first, second));
  };
  EXPECT_EQ(read("45", "72").rows, "1945-01-13; 1972-01-14");
  EXPECT_EQ(read("62", "05").rows, "1962-01-13; 2005-01-14");
  EXPECT_EQ(read("24", "31").rows, "2024-01-13; 2031-01-14");
  EXPECT_EQ(read("1931", "29").rows, "1931-01-13; 1929-01-14");
  EXPECT_THAT(read("45", "72").notes, mentions("two digits", "1945 to 1972"));
}

TEST(CsvDates, NoColumnBorrowsAnothersOrder) {
  const Outcome outcome = readText("d,e\n01/02/2024,12/31/2024\n");
  EXPECT_EQ(outcome.rows, "01/02/2024|2024-12-31");
  EXPECT_THAT(outcome.notes, mentions("line 2, column 'd'", "dayFirst = true"));
  EXPECT_EQ(readText("d\n2024-03-09T22:30:00-05:00\n", {.types = {{"d", DataType::kDate}}}).rows,
            "2024-03-09");
}

TEST(CsvDates, TheDateOfATextIsTheOneWritten) {
  const DataFrame times =
      frame({"at"}, {{"2024-12-31T23:00:00-05:00"}, {"2024-03-09T01:30+09:00"}});
  EXPECT_EQ(textOf(times.select({functions::toDate("at"), functions::toTimestamp("at")})),
            "2024-12-31|2025-01-01 04:00:00; 2024-03-09|2024-03-08 16:30:00");
}

TEST(CsvNulls, AMarkerOfMissingNumbersIsNullInTextToo) {
  EXPECT_EQ(readText("x,t\nNA,a\n1,NA\n2,\"NA\"\n3,na\n4,-\n").rows,
            "NULL|a; 1|NULL; 2|NA; 3|na; 4|-");
  EXPECT_EQ(readText("x,t\n1,NA\n2,DE\n").rows, "1|NA; 2|DE");
  EXPECT_EQ(readText("x,t\n\"NA\",NA\n2,DE\n").rows, "NULL|NA; 2|DE");
}

TEST(CsvHeader, AFirstRowThatFitsIsData) {
  for (const auto& [text, rows] :
       {std::pair{"5.1,?,1.4,fern\n4.9,3,1.3,moss\n", "5.1|NULL|1.4|fern; 4.9|3|1.3|moss"},
        {"0,1,oak\n1,0,elm\n", "0|1|oak; 1|0|elm"},
        {"1,2,3\n4,5,6\n", "1|2|3; 4|5|6"},
        {"1997,Ford\n2012,Fiat\n", "1997|Ford; 2012|Fiat"},
        {"true,a\nfalse,b\n", "true|a; false|b"},
        {"oak,,\nelm,NA,?\nfir,1,2\nash,3,4\n", "oak|NULL|NULL; elm|NULL|NULL; fir|1|2; ash|3|4"},
        {"oak\nelm,1,2\nfir,3,4\n", "oak|NULL|NULL; elm|1|2; fir|3|4"},
        {"Readings\n1,2,3\n4,5,6\n", "1|2|3; 4|5|6"}}) {
    const Outcome outcome = readText(text);
    EXPECT_EQ(outcome.rows, rows);
    EXPECT_THAT(outcome.notes, mentions("looks like data", "header = true")) << text;
  }
  for (const char* text :
       {"0,1,2\n0.5,1.5,2.5\n", ",0,1\n0,5,6\n", "0,1,2\n5,6,oak\n", "town,2019,2020\nx,1,2\n"})
    EXPECT_THAT(readText(text).notes, mentions("took line 1 as the header")) << text;
  EXPECT_EQ(readText("Size,,Price\nw,h,net\n1,2,3\n4,5,6\n").types,
            "w:integer h:integer net:integer");
}

TEST(CsvHeader, MayLackTheNameOfRsRowNames) {
  for (const char* text :
       {"\"x\",\"y\"\n\"a\",1,2\n\"b\",3,4\n", "x\ty\na\t1\t2\nb\t3\t4\n", "x,y\na,1,2\nb,3,4\n"}) {
    const Outcome outcome = readText(text);
    EXPECT_EQ(outcome.types, "_c0:string x:integer y:integer");
    EXPECT_EQ(outcome.rows, "a|1|2; b|3|4");
    EXPECT_THAT(outcome.notes, mentions("one name fewer"));
  }
  for (const char* text : {"who,age\nSmith, Jo,34\nLee, Al,40\n",
                           "item,price\ntea,1,05\nrye,2,50\n", "price\n1,5\n2,25\n"})
    EXPECT_ERROR(readText(text), "line 2", "cells");
}

TEST(CsvHeader, MayNameAColumnWithAStar) {
  const TempFolder folder;
  const DataFrame data = readCsv(sc(), folder.write("data.csv", "k,*\n1,a\n"));
  EXPECT_EQ(textOf(data.select({"*"})), "a");
  EXPECT_EQ(textOf(data.join(frame({"k", "v"}, {{1.0, 2}}), {"k"}).drop("k")), "a|2");
}

TEST(CsvLines, CommentsAndFencesAreSkippedUnlessTheyFit) {
  for (const int partitions : {1, 9}) {
    const std::string body = repeated("1,a\n", 300);
    const Outcome outcome = readText(
        fmt::format("```csv\n# made by, hand\nn,t\n{0}# note\n# a, b\n#2,old\n# a,b,c\n{0}```",
                    body),
        {.numPartitions = partitions});
    EXPECT_EQ(outcome.rows, readText("n,t\n" + repeated("1,a\n", 600)).rows);
    EXPECT_THAT(outcome.notes, mentions("2 comments or fences, the first on line 1",
                                        "5 comments or fences, the first on line 304"));
  }
  EXPECT_EQ(readText("colour,n\n#ff0000,1\n# note\n#00ff00,2\n").rows, "#ff0000|1; #00ff00|2");
  EXPECT_EQ(readText("#ff0000,1\n#00ff00,2\nred,3\n").rows, "#ff0000|1; #00ff00|2; red|3");
  EXPECT_EQ(readText("x,n\n#N/A,1\n2,2\n").rows, "NULL|1; 2|2");
  EXPECT_EQ(readText("# note\n#,name\n1,Ann\n").types, "#:integer name:string");
  EXPECT_EQ(readText("# x,y\n1,2\n3,4\n").types, "# x:integer y:integer");
  EXPECT_EQ(readText("t,n\na,1\n# b,c\n", {.keepAllRows = true}).rows, "a|1; # b|c");
}

TEST(CsvLines, ARowOfUnitsIsSkipped) {
  for (const char* units : {",kg,m/s", "text,kg,m2", ",(in 1000s),", "-,%,-"}) {
    const Outcome outcome = readText(fmt::format("who,w,v\n{}\nAnn,1,2\nBob,3,4\n", units));
    EXPECT_EQ(outcome.rows, "Ann|1|2; Bob|3|4") << units;
    EXPECT_THAT(outcome.notes, mentions("line 2", "units", "keepAllRows"));
  }
  for (const char* row : {"Cy,unknown,unknown", "Cy,kg,2", "Cy,3 kg,4 m", "Cy,NA,NA"})
    EXPECT_THAT(readText(fmt::format("who,w,v\n{}\nAnn,1,2\nBob,3,4\n", row)).rows,
                testing::StartsWith("Cy"))
        << row;
}

TEST(CsvLines, ALastRowOfSumsIsSkipped) {
  const std::string start = "n,who,x,y\n" + repeated("1,Ann,2,0.5\n2,Bob,-1,0.25\n", 1500);
  const Outcome clean = readText(start);
  for (const int partitions : {1, 16}) {
    for (const char* last : {"Total,,1500,1125\n", ",Grand total:,\"1,500\",0.375\n\n,,,\n",
                             ",Yhteensä,1500,1125.0", "Sum,,1500"}) {
      const Outcome outcome = readText(start + last, {.numPartitions = partitions});
      EXPECT_EQ(outcome.types, clean.types) << last;
      EXPECT_EQ(outcome.rows, clean.rows) << last;
      EXPECT_THAT(outcome.notes, mentions("line 3002", "totals"));
    }
  }
  EXPECT_EQ(readText("t;x;y\na;950;0,5\nb;1.200;1\nSumme;2.150;1,5\n").rows,
            "a|950|0.5; b|1200|1.0");
  EXPECT_EQ(readText("t,x\na,1\nb,2\nc,3\n").rows, "a|1; b|2; c|3");
  EXPECT_EQ(
      lastRowOf(readText("film,won,year,min\na,1,1990,90\nb,0,1991,80\nTotal Recall,1,1990,113\n")),
      "Total Recall|1|1990|113");
  EXPECT_EQ(readText("n,x\n1,-5\n2,3\n3,-1\nYhteensä,-3\n").rows, "1|-5; 2|3; 3|-1");
  const Outcome company = readText("firm,x\nShell,1\nBP,2\nTotal,4\n");
  EXPECT_EQ(company.rows, "Shell|1; BP|2; Total|4");
  EXPECT_THAT(company.notes, mentions("line 4", "read as data"));
}

RC_GTEST_PROP(CsvLines, EmptyRowsKeepTheirPlacesAtRandomCuts, ()) {
  std::mt19937_64 random(anySeed());
  std::string text = "n,t\n";
  Rows rows;
  for (auto left = random() % 40; left > 0; --left) {
    const auto kind = random() % 4;
    text += std::array{"\n", ",\n", " \r\n", "7,a\n"}.at(kind);
    rows.push_back(kind == 3 ? Row{7, "a"} : Row{null, null});
  }
  text += "8,b\n" + repeated("\n", static_cast<int>(random() % 30));
  rows.push_back({8, "b"});
  RC_ASSERT(
      readText(text, {.numPartitions = static_cast<int>(1 + random() % 30), .keepEmptyRows = true})
          .rows == textOf(rows));
}

TEST(CsvFiles, AreMatchedByTheNamesOfTheirColumns) {
  const TempFolder folder;
  folder.write("a.csv", "n,t,x\n1,a,0.5\n");
  folder.write("b.csv", "X,n,t\n1.5,2,b\n2.5,3\n");
  EXPECT_EQ(textOf(readCsv(sc(), folder.path())), "1|a|0.5; 2|b|1.5; 3|NULL|2.5");
  folder.write("c.csv", "t,x,n\nc,oops,4\n");
  EXPECT_ERROR(readCsv(sc(), folder.path(), {.types = {{"x", DataType::kDouble}}}).collect(),
               "c.csv, line 2, column 2 ('x')");
}

TEST(CsvFiles, KeyValueFoldersAreColumns) {
  const TempFolder folder;
  const auto add = [&](const std::string& path, std::string_view text) {
    sc().onRoot([&] { std::filesystem::create_directories(folder / path); });
    return folder.write(path + "/part-0.csv", text);
  };
  const std::string first = add("run=1/year=2023/town=A%2FB", "n\n1\n");
  const std::string second = add("run=1/year=2024/town=__HIVE_DEFAULT_PARTITION__", "n\n2\n3\n");
  for (const Names& paths :
       {Names{folder / "run=1"}, Names{folder / "run=1/*/*/*.csv"}, Names{first, second}}) {
    const DataFrame data = readCsvFiles(sc(), paths);
    EXPECT_EQ(typesOf(data), "n:integer year:integer town:string");
    EXPECT_EQ(textOf(data), "1|2023|A/B; 2|2024|NULL; 3|2024|NULL");
    EXPECT_EQ(textOf(data.select({"year"})), "2023; 2024; 2024");
    EXPECT_EQ(textOf(data.filter(col("year") == 2024 && col("n") > 2)), "3|2024|NULL");
    EXPECT_EQ(data.filter(col("town").isNull()).count(), 2);
  }
  EXPECT_EQ(typesOf(readCsv(sc(), first)), "n:integer");
  EXPECT_EQ(typesOf(readCsv(sc(), folder / "run=1", {.types = {{"year", DataType::kString}}})),
            "n:integer year:string town:string");
}

TEST(CsvNotation, OfAnEarlierTableSettlesWhatACellLeavesOpen) {
  const TempFolder folder;
  const std::string earlier =
      folder.write("old.csv", "km;day;t\n3.573;13/01/45;a\n1,5;01/02/72;b\nNA;01/02/72;?\n");
  const CsvOptions options{.types = {{"km", DataType::kDouble}, {"day", DataType::kDate}},
                           .notation = readCsvTable(sc(), {earlier}, {.nullValue = "?"}).notation};
  EXPECT_EQ(readText("km;day;t\n85.000;03/11/30;NA\n?;03/11/05;-\n", options).rows,
            "85000.0|1930-11-03|NULL; NULL|2005-11-03|-");
  EXPECT_EQ(readText("km;day;t\n1.5;12/31/1999;a\n", options).rows, "1.5|1999-12-31|a");
  EXPECT_ERROR(readText("km;day;t\n85.000;;a\n1.5;;b\n", options), "line 2", "'1.5'",
               "set decimal");
  const CsvOptions points{.notation = CsvNotation{.decimal = '.'}};
  EXPECT_EQ(readText("x\tt\n8,476\ta\n", points).rows, "8476|a");
  EXPECT_ERROR(readText("x;t\n8,476;a\n", points), "line 2", "'8,476'", "set decimal");
  EXPECT_ERROR(readText("km;day;t\n1;03/11/30;a\n1;12/31/30;b\n", options), "line 2", "dayFirst");
}

}  // namespace
}  // namespace iskra::test
