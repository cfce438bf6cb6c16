// Any model, even with a checksum that matches, must load and score or be refused.
#include <sys/mman.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "iskra/ml.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace ml = iskra::ml;
  static const int kFile = memfd_create("model", 0);
  std::string text(data, data + size);
  constexpr std::ptrdiff_t kSafeNesting = 2000;
  ml::Json file = std::ranges::count(text, '[') < kSafeNesting
                      ? ml::Json::parse(text, nullptr, false)
                      : ml::Json();
  if (file.contains("model")) {
    const std::string checked =
        file["model"].dump() + (file["data"].is_string() ? file["data"].get<std::string>() : "");
    file["checksum"] = fmt::format("{:016x}", iskra::hashBytes(iskra::asBytes(checked)));
    text = file.dump();
  }
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, text.data(), text.size(), 0) != std::ssize(text))
    std::abort();
  try {
    const auto model = ml::PipelineModel::load(fmt::format("/proc/self/fd/{}", kFile));
    const iskra::Schema& schema = model.stage<ml::InputTable>().schema();
    const ml::RowScorer scorer(model, schema);
    for (const iskra::Value& value : {iskra::Value(), iskra::Value(1)})
      scorer.score(std::vector(schema.size(), value));
  } catch (const iskra::Error&) {
    return 0;
  }
  return 0;
}
