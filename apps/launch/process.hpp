#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace iskra::launch {

using Words = std::vector<std::string>;

Words wordsIn(const std::string& text);
Words operator+(Words first, const Words& second);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  int get() const { return number_; }
  void close();
  /// What one read gives. Nothing at the end, or if nothing waits in a pipe.
  std::string read() const;

 private:
  int number_;
};

struct Pipe {
  /// Reading never waits.
  static Pipe make();

  Descriptor readEnd;
  Descriptor writeEnd;
};

/// False if the reader has gone or the disk is full.
bool writeAll(int descriptor, std::string_view text);

/// A child that gets `deathSignal` if this process dies first, and is killed when this object goes.
class Process {
 public:
  struct Streams {
    int input = 0;
    int output = 1;
    int errors = 2;
  };

  /// Throws `Error` if the program cannot be started.
  Process(Words command, Streams streams, int deathSignal);
  Process(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;
  /// Its wait status, once it has ended.
  std::optional<int> status();
  /// As of the last call of `status`.
  bool isStopped() const { return stopped_; }

 private:
  pid_t id_;
  std::optional<int> status_;
  bool stopped_ = false;
};

/// Turns the signals that ask a process to end, and news of its children, into input to wait for.
class Signals {
 public:
  Signals();

  int descriptor() const { return descriptor_.get(); }
  /// Waits up to `seconds` for any of them.
  void wait(double seconds);
  /// Takes in those that have arrived.
  void receive();

  /// The signal that asked this process to end, or 0.
  int interrupt() const { return interrupt_; }
  /// It came from the terminal, so the children have it too.
  bool isFromTerminal() const { return fromTerminal_; }
  /// Ends this process by `signal`, as if nothing had held it back.
  [[noreturn]] static void endBy(int signal);

 private:
  Descriptor descriptor_;
  int interrupt_ = 0;
  bool fromTerminal_ = false;
};

/// Its children, theirs, and so on.
std::vector<pid_t> descendantsOf(pid_t process);
/// The descriptor of each of its sockets, by inode.
std::map<std::uint64_t, int> socketsOf(pid_t process);

double monotonicSeconds();
std::string ownHostName();
std::string ownProgram();
/// Empty if it is not set.
std::string variable(const char* name);

}  // namespace iskra::launch
