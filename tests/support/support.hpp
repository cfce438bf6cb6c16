#pragma once

#include <gmock/gmock.h>

#include "iskra/iskra.hpp"

namespace iskra::test {

/// All ranks, with the default budget.
Context& sc();
/// All ranks, with a budget so small that everything spills.
Context& starved();
/// This rank alone: what the others must equal, bit for bit.
Context& alone();
/// All ranks, with the DataFrames' rules and short cuts off.
Context& unoptimized();

/// The message of the `Error` that `action` throws, or a text that says it threw none.
std::string errorOf(FunctionRef<void()> action);

/// What rank 0 writes to standard error during `action`, on every rank.
std::string warningsOf(FunctionRef<void()> action);

/// A folder that all ranks share, removed at the end of the scope. All its methods are collective.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;
  /// The names in a subfolder, hidden ones too, in order.
  std::vector<std::string> list(std::string_view name = "") const;

 private:
  std::string path_;
};

/// A path in the folder of real data sets, or "" if there is no such file.
std::string sharedFile(std::string_view name);

template <typename T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

template <typename... Texts>
auto mentions(Texts... texts) {
  return testing::AllOf(testing::HasSubstr(texts)...);
}

}  // namespace iskra::test

#define EXPECT_ERROR(statement, ...) \
  EXPECT_THAT(::iskra::test::errorOf([&] { statement; }), ::iskra::test::mentions(__VA_ARGS__))
