#pragma once

#include "engine/frame/frames.hpp"

namespace iskra::test {

struct Outcome {
  std::string types;
  std::string rows;
  std::string notes;
};

inline Outcome readText(std::string_view text, const CsvOptions& options = {}) {
  const TempFolder folder;
  const std::string path = folder.write("data.csv", text);
  Outcome outcome;
  const std::string error = errorOf([&] {
    testing::internal::CaptureStderr();
    const DataFrame data = readCsv(sc(), path, options);
    outcome = {typesOf(data), textOf(data), ""};
  });
  outcome.notes = *sc().broadcast(testing::internal::GetCapturedStderr());
  if (outcome.types.empty()) throw Error(error);
  return outcome;
}

}  // namespace iskra::test
