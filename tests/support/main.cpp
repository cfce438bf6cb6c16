#include "support/support.hpp"

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    fmt::print(stderr, "rank {}: {}:{}: {}\n", iskra::test::sc().rank(),
               result.file_name() != nullptr ? result.file_name() : "", result.line_number(),
               result.summary());
  }
};

}  // namespace

int main(int argc, char** argv) {
  const iskra::MpiSession session(argc, argv);
  testing::InitGoogleMock(&argc, argv);
  iskra::test::starved();
  if (!iskra::test::sc().isRoot()) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  return RUN_ALL_TESTS();
}
