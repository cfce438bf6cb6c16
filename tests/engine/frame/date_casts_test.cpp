#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

std::string through(const Column& column, const char* text) {
  return textOf(frame({"text"}, {{text}}).select({column}));
}

std::string timestampOf(const char* text) { return through(functions::toTimestamp("text"), text); }

// The expected values are Spark's.
TEST(DateCasts, TakeSparksShortForms) {
  EXPECT_EQ(through(functions::toDate("text"), "2024"), "2024-01-01");
  EXPECT_EQ(through(functions::toDate("text"), "2024-2"), "2024-02-01");
  EXPECT_EQ(through(functions::toDate("text"), "2024-02-29 13"), "2024-02-29");
  EXPECT_EQ(timestampOf("2024-02"), "2024-02-01 00:00:00");
  EXPECT_EQ(timestampOf("2024-02-29T13"), "2024-02-29 13:00:00");
  EXPECT_EQ(timestampOf("2024-02-29 13:5"), "2024-02-29 13:05:00");
  EXPECT_EQ(timestampOf("2024-02-29 1:2:3.1234567891234"), "2024-02-29 01:02:03.123456");
  EXPECT_EQ(timestampOf("2024-02-29 13:05:06+1"), "2024-02-29 12:05:06");
  EXPECT_EQ(timestampOf("2024-02-29 13:05:06 UTC+1:30"), "2024-02-29 11:35:06");
}

TEST(DateCasts, TakeZoneNames) {
  EXPECT_EQ(timestampOf("2024-02-29 13:05:06 Europe/Paris"), "2024-02-29 12:05:06");
  EXPECT_EQ(timestampOf("2100-07-01 12:00:00 Europe/Paris"), "2100-07-01 10:00:00");
  // The clocks skipped the first of these times, and showed the second twice.
  EXPECT_EQ(timestampOf("2024-03-31 02:30:00 Europe/Paris"), "2024-03-31 01:30:00");
  EXPECT_EQ(timestampOf("2024-10-27 02:30:00 Europe/Paris"), "2024-10-27 00:30:00");
  EXPECT_EQ(through(functions::toDate("text"), "2024-01-01 00:30:00 Asia/Tokyo"), "2024-01-01");
}

TEST(DateCasts, RefuseWhatIsNoTime) {
  for (const char* text : {"202", "2024-13", "2024-02 13", "2024-02-29 24", "2024-02-29T",
                           "2024-02-29 13:05 Europe/Paris", "2024-02-29 13:05:06 Mars/Olympus",
                           "2024-02-29 13:05:06 localtime", "2024-02-29 13:05:06 Europe/../UTC"})
    EXPECT_EQ(through(col("text").tryCast("timestamp"), text), "NULL") << text;
}

TEST(DateCasts, DoNotChangeTheTypesOfCsvColumns) {
  const TempFolder folder;
  EXPECT_EQ(
      typesOf(readCsv(sc(), folder.write("a.csv", "year,month\n2023,2023-05\n2024,2024-02\n"))),
      "year:integer month:string");
}

}  // namespace
}  // namespace iskra::test
