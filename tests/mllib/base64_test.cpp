#include "../../mllib/src/learners/persistence/base64.hpp"

#include "support/support.hpp"

namespace iskra::ml {
namespace {

TEST(Base64, GivesTheValuesOfItsStandard) {
  const std::array texts{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (std::size_t size = 0; size < texts.size(); ++size) {
    const std::string_view plain("foobar", size);
    EXPECT_EQ(toBase64(asBytes(plain)), texts.at(size));
    EXPECT_EQ(asText(fromBase64(texts.at(size))), plain);
  }
  EXPECT_EQ(toBase64(asBytes("\xfb\xff\xfe")), "+//+");
  EXPECT_EQ(asText(fromBase64("+//+")), "\xfb\xff\xfe");
}

TEST(Base64, StopsAtWhatIsNoDigit) {
  for (const char* text : {"Zm9v!mFy", "Zm9vY", "Zm9vY\xffZm9v"})
    EXPECT_EQ(asText(fromBase64(text)), "foo");
}

}  // namespace
}  // namespace iskra::ml
