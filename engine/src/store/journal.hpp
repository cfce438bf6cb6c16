#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iskra/base/bytes.hpp"

namespace iskra::detail {

/// The latest state of each of a job's computations, in files of a folder. However many states have
/// changed, a flush writes one file. Local.
class Journal {
 public:
  /// Reads what earlier runs left, and removes the files that are damaged.
  explicit Journal(std::string folder);

  const std::vector<std::string>& damagedFiles() const { return damaged_; }
  bool empty() const { return saved_.empty(); }

  std::optional<Bytes> find(std::uint64_t key) const;
  /// Of two states under one key, the one with more `progress` counts.
  void put(std::uint64_t key, std::int64_t progress, ByteView state);
  /// Returns once what was put is on disk.
  void flush();

 private:
  struct Place {
    /// Shared by the states that are current in that file.
    std::shared_ptr<const std::string> file;
    std::int64_t progress = 0;
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  bool index(const std::string& path, ByteView content);

  std::string folder_;
  std::vector<std::string> damaged_;
  std::map<std::uint64_t, Place> saved_;
  std::map<std::uint64_t, std::pair<std::int64_t, Bytes>> pending_;
};

}  // namespace iskra::detail
