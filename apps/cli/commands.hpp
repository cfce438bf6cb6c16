#pragma once

#include "input.hpp"
#include "outputs.hpp"

namespace iskra::cli {

/// One subcommand. Its options are parsed before MPI starts, so that help and mistakes are instant.
class Command {
 public:
  virtual ~Command() = default;

  /// Adds the subcommand to `app`, and returns it.
  virtual CLI::App* define(CLI::App& app) = 0;
  /// Collective.
  virtual void run(const Context& context) const = 0;

  /// The least input that is worth the tenth of a second that starting more ranks takes.
  virtual std::uint64_t bytesPerRank() const { return std::uint64_t{64} << 20; }

  /// All files, folders and patterns that it reads.
  virtual Names inputs() const { return input_.files(); }

  const Input& input() const { return input_; }
  const Outputs& outputs() const { return outputs_; }

 protected:
  Input input_;
  Outputs outputs_;
};

std::unique_ptr<Command> describeCommand();
std::unique_ptr<Command> trainCommand();
std::unique_ptr<Command> predictCommand();
std::unique_ptr<Command> evaluateCommand();

}  // namespace iskra::cli
