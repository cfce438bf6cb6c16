#include "support/property.hpp"
#include "support/reading.hpp"

namespace iskra::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

RC_GTEST_PROP(TextFile, GivesTheSameLinesAtAnyCut, ()) {
  std::string text = pick(2) == 0 ? "\xEF\xBB\xBF" : "";
  std::vector<std::string> lines(static_cast<std::size_t>(pick(12)));
  for (std::string& line : lines) {
    // Some lines end just where the reader's buffer does.
    line.assign(static_cast<std::size_t>(pick(10) == 0 ? 65'530 + pick(8) : pick(4)), 'x');
    const bool mustEnd = line.empty() || &line != &lines.back();
    const int ending = line.empty() && text.ends_with('\r') ? 1 : pick(mustEnd ? 3 : 4);
    text += line + std::array{"\n", "\r\n", "\r", ""}.at(static_cast<std::size_t>(ending));
  }
  const TempFolder folder;
  const auto rdd = sc().textFile(folder.write("lines.txt", text), 1 + pick(40));
  RC_ASSERT(rdd.collect() == lines);
  RC_ASSERT(rdd.count() == std::ssize(lines));
}

TEST(TextFile, ReadsFoldersPatternsAndLists) {
  const TempFolder folder;
  for (const char* name : {"b.txt", "a.txt", "c.log", "_SUCCESS", ".hidden.txt"})
    folder.write(name, name);
  folder.write("empty.txt", "");
  EXPECT_THAT(sc().textFile(folder.path()).collect(), ElementsAre("a.txt", "b.txt", "c.log"));
  EXPECT_THAT(sc().textFile(folder / "*.txt", 3).collect(), ElementsAre("a.txt", "b.txt"));
  EXPECT_THAT(sc().textFile(folder / "c.log," + folder / "{b,a}.txt").collect(),
              ElementsAre("c.log", "a.txt", "b.txt"));
  EXPECT_THAT(sc().textFile(folder / "empty.txt").collect(), IsEmpty());
  EXPECT_THAT(sc().textFile(folder.write("odd, [name]", "x")).collect(), ElementsAre("x"));
  EXPECT_ERROR(sc().textFile(folder / "*.csv").count(), "no files match", "*.csv");
  EXPECT_ERROR(sc().textFile(folder / "absent").count(), "absent", "No such file");
}

TEST(TextFile, ReadsEveryMemberOfACompressedFileOrFails) {
  for (const auto& format : {std::pair{Compression::kGzip, ".gz"}, {Compression::kZstd, ".zst"}}) {
    const TempFolder folder;
    const std::string suffix = format.second;
    sc().range(0, 200'000, 1, 2).saveAsTextFile(folder / "out", {.compression = format.first});
    const auto sumOf = [](const std::string& path) {
      return sc().textFile(path).map([](const std::string& line) { return std::stol(line); }).sum();
    };
    const std::string both =
        folder.read("out/part-00000" + suffix) + folder.read("out/part-00001" + suffix);
    EXPECT_EQ(sumOf(folder / "out"), 19'999'900'000);
    EXPECT_EQ(sumOf(folder.write("both" + suffix, both)), 19'999'900'000);
    for (const std::size_t size : {both.size() - 1, both.size() / 3, std::size_t{0}}) {
      EXPECT_ERROR(sumOf(folder.write("cut" + suffix, both.substr(0, size))), "cut" + suffix,
                   "truncated");
    }
    EXPECT_ERROR(sumOf(folder.write("plain" + suffix, "1\n2\n3\n4\n5\n")), "damaged");
  }
}

TEST(TextFile, AGzipHeaderMayCrossTheEndOfARead) {
  const TempFolder folder;
  sc().range(0, 3, 1, 1).saveAsTextFile(folder / "out", {.compression = Compression::kGzip});
  const std::string member = folder.read("out/part-00000.gz");
  const auto named = [&](std::size_t length) {
    constexpr char kHasName = 8;
    std::string text = member;
    text[3] = kHasName;
    return text.insert(10, std::string(length, 'n') + '\0');
  };
  for (std::size_t before = 0; before < 2 * member.size() + 6; ++before) {
    const std::string both = named(kBatchBytes - before) + named(4);
    EXPECT_THAT(sc().textFile(folder.write("both.gz", both)).collect(),
                ElementsAre("0", "1", "2", "0", "1", "2"));
  }
  std::string damaged = member;
  damaged[member.size() - 6] ^= 1;
  EXPECT_ERROR(sc().textFile(folder.write("bad.gz", damaged)).count(), "checksum");
}

TEST(SaveAsTextFile, WritesRowsAsSparkDoes) {
  const TempFolder folder;
  using Row = std::tuple<std::string, double, std::optional<int>, std::vector<bool>, Reading>;
  sc().parallelize<Row>({{"a", 2, {}, {true, false}, Reading(7)}, {"b", 0.1, 3, {}, Reading(8)}})
      .saveAsTextFile(folder / "deep/out/");
  EXPECT_THAT(folder.list("deep/out"), ElementsAre("_SUCCESS", "part-00000", "part-00001"));
  EXPECT_THAT(sc().textFile(folder / "deep/out").collect(),
              ElementsAre("(a,2.0,None,[true,false],7)", "(b,0.1,3,[],8)"));
}

TEST(SaveAsTextFile, NeverLosesWhatWasThere) {
  const TempFolder folder;
  const std::string out = folder / "out";
  sc().range(3).saveAsTextFile(out);
  EXPECT_ERROR(sc().range(5).saveAsTextFile(out), "already exists", "overwrite");
  const auto failing =
      sc().range(99).map([](std::int64_t i) { return i < 98 ? i : throw Error("late"); });
  EXPECT_ERROR(failing.saveAsTextFile(out, {.overwrite = true}), "late");
  EXPECT_ERROR(failing.saveAsTextFile(folder / "other"), "late");
  EXPECT_THAT(folder.list(), ElementsAre("out"));

  sc().textFile(out)
      .map([](const std::string& line) { return line + "!"; })
      .saveAsTextFile(out, {.overwrite = true});
  EXPECT_THAT(sc().textFile(out).collect(), ElementsAre("0!", "1!", "2!"));
  folder.write("out/thesis.txt", "years of work");
  EXPECT_ERROR(sc().range(5).saveAsTextFile(out, {.overwrite = true}), "not overwritten");
}

TEST(ObjectFile, OfFormatVersion1StillOpens) {
  using Row = std::pair<std::string, std::vector<double>>;
  EXPECT_THAT(sc().objectFile<Row>(ISKRA_TEST_CASES "/objects_v1").collect(),
              ElementsAre(Row("a", {0.5, -2}), Row("", {})));
}

TEST(ObjectFile, LoadsOnAnyNumberOfRanksAndDetectsDamage) {
  using Row = std::pair<Reading, double>;
  const TempFolder folder;
  const auto rows = sc().range(0, 40'000, 1, 3).map([](std::int64_t i) {
    return Row(static_cast<int>(i), 1.0 / static_cast<double>(i + 1));
  });
  rows.saveAsObjectFile(folder / "packed", {.compression = Compression::kZstd});
  rows.saveAsObjectFile(folder / "out");
  EXPECT_TRUE(alone().objectFile<Row>(folder / "packed").glom().collect() == rows.glom().collect());
  EXPECT_ERROR(sc().objectFile<double>(folder / "out").count(), "Reading", "float64");

  std::string part = folder.read("out/part-00002.bin");
  folder.write("out/part-00002.bin", part.substr(0, part.size() - 32));
  EXPECT_ERROR(sc().objectFile<Row>(folder / "out").count(), "part-00002", "truncated");
  part[100] ^= 1;
  folder.write("out/part-00002.bin", part);
  EXPECT_ERROR(sc().objectFile<Row>(folder / "out").count(), "part-00002", "damaged");
}

}  // namespace
}  // namespace iskra::test
