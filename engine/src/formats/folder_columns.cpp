#include "formats/folder_columns.hpp"

#include <charconv>
#include <filesystem>

namespace iskra::io {
namespace {
namespace fs = std::filesystem;

using Steps = std::vector<std::string>;

Steps stepsOf(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return {whole.begin(), whole.end()};
}

/// Undoes escapes such as "%2F".
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool isEscape =
        text[i] == '%' && i + 3 <= text.size() &&
        std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2 &&
        byte < 0x80;
    plain += isEscape ? static_cast<char>(byte) : text[i];
    i += isEscape ? 2 : 0;
  }
  return plain;
}

}  // namespace

FolderColumns::FolderColumns(const std::vector<std::string>& paths,
                             const std::vector<InputFile>& files) {
  if (files.empty()) return;
  // A pattern's own steps match no file's, so the shared start ends before them.
  Steps shared = stepsOf(files[0].path);
  for (const std::string& list : paths) {
    for (const std::string& path : splitPaths(list))
      shared.erase(std::ranges::mismatch(shared, stepsOf(path)).in1, shared.end());
  }
  for (const InputFile& file : files) {
    const Steps steps = stepsOf(file.path);
    for (std::size_t i = shared.size(); i + 1 < steps.size(); ++i) {
      const std::size_t equals = steps[i].find('=', 1);
      if (equals == std::string::npos) continue;
      const std::string key = unescaped(steps[i].substr(0, equals));
      if (std::ranges::count(keys_, key) == 0) keys_.push_back(key);
      const std::string value = unescaped(steps[i].substr(equals + 1));
      if (!value.empty() && value != "__HIVE_DEFAULT_PARTITION__") byFile_[file.path][key] = value;
    }
  }
}

std::optional<std::string> FolderColumns::value(const InputFile& file,
                                                const std::string& key) const {
  const auto values = byFile_.find(file.path);
  if (values == byFile_.end() || !values->second.contains(key)) return std::nullopt;
  return values->second.at(key);
}

}  // namespace iskra::io
