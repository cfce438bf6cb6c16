#pragma once

#include "iskra/detail/rdd/file_splits.hpp"

namespace iskra::io {

/// The columns that `key=value` folders add to the files in them, as Spark's `partitionBy` writes.
/// Folders that every path names outright add none.
class FolderColumns {
 public:
  /// `files` are those that `paths` list.
  FolderColumns(const std::vector<std::string>& paths, const std::vector<InputFile>& files);

  const std::vector<std::string>& keys() const { return keys_; }
  /// Nothing for null.
  std::optional<std::string> value(const InputFile& file, const std::string& key) const;

 private:
  std::vector<std::string> keys_;
  std::map<std::string, std::map<std::string, std::string>> byFile_;
};

}  // namespace iskra::io
