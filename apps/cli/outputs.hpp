#pragma once

#include "iskra/frame.hpp"
#include "workflow/command_line.hpp"

namespace iskra::cli {

enum class OutputKind { kModel, kReport, kPredictions };

/// Keeps a command from replacing a file that the user wants.
class Outputs {
 public:
  void addOptionsTo(CLI::App& command);

  bool overwrites() const { return overwrites_; }
  /// Lets --overwrite count for ISKRA_PROFILE too, unless that is one of `inputs`. For before the
  /// job starts, since even one that fails writes its profile.
  void applyToProfile(const Names& inputs) const;

  /// Collective: throws `Error` unless each output can be written, and would replace no input, no
  /// other output and, without --overwrite, nothing but an earlier one of its kind. Empty paths are
  /// passed over. `inputs` may be folders or patterns.
  void check(const Context& context, const std::vector<std::pair<std::string, OutputKind>>& outputs,
             const Names& inputs) const;

 private:
  bool overwrites_ = false;
};

}  // namespace iskra::cli
