// Prints the twenty most frequent words of some text files.
#include <iskra/iskra.hpp>

namespace {

std::vector<std::string> wordsOf(const std::string& line) {
  constexpr const char* kSpace = " \t";
  std::vector<std::string> words;
  for (auto start = line.find_first_not_of(kSpace); start != std::string::npos;) {
    const auto end = line.find_first_of(kSpace, start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kSpace, end);
  }
  return words;
}

}  // namespace

int main(int argc, char** argv) {
  return iskra::run(argc, argv, [&](iskra::Context& sc) {
    if (argc != 2) iskra::fail("usage: word-count FILE|FOLDER|PATTERN");
    const auto commonest =
        sc.textFile(argv[1])
            .flatMap(wordsOf)
            .map([](const std::string& word) {
              return std::pair{word, std::int64_t{1}};
            })
            .reduceByKey(std::plus{})
            .top(20, [](const auto& wordAndCount) { return wordAndCount.second; });
    if (!sc.isRoot()) return;
    for (const auto& [word, count] : commonest)
      fmt::print("{} {}\n", count, iskra::printable(word));
  });
}
