#include "engine/frame/frames.hpp"
#include "iskra/ml.hpp"

namespace iskra::test {
namespace {

TEST(InputTable, KeepsNullNumbersAndInfinitiesFromTheModel) {
  ml::InputTableOptions options{
      .inputCols = {"x"}, .inputTypes = {"double"}, .nullValues = {"?", "-999"}};
  const DataFrame data = frame({"x"}, {{-999.0}, {999.0}, {HUGE_VAL}, {-HUGE_VAL}, {null}});
  EXPECT_EQ(textOf(ml::InputTable(options).transform(data)), "NaN; 999.0; NaN; NaN; NULL");
  options.infinity = "extreme";
  EXPECT_EQ(textOf(ml::InputTable(options).transform(data)),
            "NaN; 999.0; 1.7976931348623157E308; -1.7976931348623157E308; NULL");
}

}  // namespace
}  // namespace iskra::test
