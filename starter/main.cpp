// Fits a line through two columns of a CSV file: starter FILE X Y
#include <iskra/ml.hpp>

int main(int argc, char** argv) {
  return iskra::run(argc, argv, [&](iskra::Context& sc) {
    namespace ml = iskra::ml;
    if (argc != 4) iskra::fail("usage: starter FILE X Y");
    const auto data = iskra::readCsv(sc, argv[1]).select({argv[2], argv[3]}).dropna().cache();
    const ml::Pipeline pipeline{ml::VectorAssembler({.inputCols = {argv[2]}}),
                                ml::LinearRegression({.labelCol = argv[3]})};
    pipeline.fit(data).transform(data).show(5);
  });
}
