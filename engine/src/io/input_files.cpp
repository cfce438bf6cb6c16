#include "iskra/detail/io/input_files.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace iskra::io {
namespace {
namespace fs = std::filesystem;

bool namesAPartition(const fs::path& path) {
  std::error_code absent;
  return path.filename().native().find('=', 1) != std::string::npos &&
         fs::is_directory(path, absent);
}

bool isHidden(const fs::path& path) {
  const std::string name = path.filename();
  return (name.starts_with('_') && !namesAPartition(path)) || name.starts_with('.');
}

void addFile(const fs::path& path, std::vector<InputFile>& files) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail("cannot open {}: {}; check the path", printable(path.native()), error.message());
  if (fs::is_directory(status)) {
    fail("{} is a folder inside the input folder; name the files to read, as in 'data/*/*.csv'",
         printable(path.native()));
  }
  if (!fs::is_regular_file(status)) {
    fail("{} is a pipe or a device, which ranks cannot share; save it to a file first",
         printable(path.native()));
  }
  const FileStatus file = FileStatus::of(path).value();
  files.push_back({path, file.size, file, packingOf(path.native())});
}

void addFileOrFolder(const fs::path& path, std::vector<InputFile>& files) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return addFile(path, files);
  std::vector<fs::path> entries(fs::directory_iterator(path, error), {});
  if (error)
    fail("cannot list {}: {}; check its permissions", printable(path.native()), error.message());
  std::erase_if(entries, isHidden);
  std::ranges::sort(entries);
  for (const fs::path& entry : entries)
    namesAPartition(entry) ? addFileOrFolder(entry, files) : addFile(entry, files);
}

std::vector<fs::path> matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(paths, isHidden);
  std::ranges::sort(paths);
  return paths;
}

/// The first comma that is not inside the braces of a pattern.
std::size_t findSeparator(std::string_view path) {
  int depth = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    depth += path[i] == '{' ? 1 : path[i] == '}' ? -1 : 0;
    if (path[i] == ',' && depth == 0) return i;
  }
  return std::string::npos;
}

}  // namespace

std::vector<std::string> splitPaths(const std::string& list) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (std::string rest = list;;) {
    const std::size_t comma = fs::exists(rest, ignored) ? std::string::npos : findSeparator(rest);
    paths.push_back(rest.substr(0, comma));
    if (comma == std::string::npos) return paths;
    rest.erase(0, comma + 1);
  }
}

std::vector<InputFile> listFiles(const std::string& path) {
  std::vector<InputFile> files;
  std::error_code ignored;
  for (const std::string& one : splitPaths(path)) {
    const std::size_t before = files.size();
    if (one.find_first_of("*?[{") == std::string::npos || fs::exists(one, ignored)) {
      addFileOrFolder(one, files);
    } else {
      for (const fs::path& match : matches(one)) addFileOrFolder(match, files);
    }
    if (files.size() == before) {
      fail("no files match {}; check the path (names that start with '_' or '.' are skipped)",
           printable(one));
    }
  }
  return files;
}

}  // namespace iskra::io
