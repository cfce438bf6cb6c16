#pragma once

#include "iskra/detail/runtime/job.hpp"

namespace iskra::detail {

/// Checks that ranks on different hosts, or in different working folders, see the same files. Each
/// check is collective, names the host that fails it, and is free when all ranks have one view.
class Hosts {
 public:
  /// Collective.
  explicit Hosts(Job& job);

  bool oneView() const { return oneView_; }

  void checkSameProgram() const;
  void checkSameInputs(const std::vector<std::string>& paths) const;
  /// Every host can write to the folder that rank 0 passes. Messages call it `name`.
  void checkShared(const std::string& folder, const std::string& name) const;

  /// Runs `work`, and adds this host's name to an `Error` that it throws.
  static void naming(FunctionRef<void()> work);

 private:
  void checkSame(const std::vector<std::string>& paths,
                 FunctionRef<std::string(const std::string&)> nameOf) const;

  Job& job_;
  bool oneView_ = true;
  /// This rank is the first with its view, and rank 0 has another.
  bool inspects_ = false;
  std::string rootHost_;
};

inline constexpr const char* kOwnProgram = "/proc/self/exe";

}  // namespace iskra::detail
