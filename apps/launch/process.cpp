#include "launch/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "iskra/base/error.hpp"
#include "iskra/comm/communicator.hpp"

namespace iskra::launch {
namespace {
namespace fs = std::filesystem;

/// As much of a folder in /proc as could be read before its process ended.
std::vector<fs::path> entriesOf(pid_t process, std::string_view folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator next(fmt::format("/proc/{}/{}", process, folder), gone), end;
       !gone && next != end; next.increment(gone))
    entries.push_back(next->path());
  return entries;
}

void unblockSignals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

int blockSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // What nohup or a shell has had ignored stays so.
    struct sigaction current {};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) sigaddset(&held, number);
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigaddset(&held, SIGCHLD);
  // A file-size limit should be an error with a message, like a full disk.
  sigaddset(&held, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &held, nullptr);
  return signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
}

}  // namespace

Words wordsIn(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

std::string Descriptor::read() const {
  std::array<char, std::size_t{64} << 10> text;
  const ssize_t count = ::read(number_, text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

Pipe Pipe::make() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool writeAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count < 0 && errno != EAGAIN) return false;
    pollfd room{descriptor, POLLOUT, 0};
    if (count < 0) poll(&room, 1, -1);
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

Process::Process(Words command, Streams streams, int deathSignal) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  Pipe failure = Pipe::make();
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, deathSignal);
    unblockSignals();
    dup2(streams.input, STDIN_FILENO);
    dup2(streams.output, STDOUT_FILENO);
    dup2(streams.errors, STDERR_FILENO);
    if (getppid() == parent) execvp(arguments[0], arguments.data());
    writeAll(failure.writeEnd.get(), std::strerror(errno));
    _exit(127);
  }
  if (id_ < 0) fail("cannot start {}: {}", printable(command[0]), std::strerror(errno));
  failure.writeEnd.close();
  fcntl(failure.readEnd.get(), F_SETFL, 0);
  if (const std::string reason = failure.readEnd.read(); !reason.empty()) {
    waitpid(id_, nullptr, 0);
    fail("cannot start {} on host {}: {}; check its path, and that it is installed there",
         printable(command[0]), ownHostName(), reason);
  }
}

Process::~Process() {
  if (status_) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!status_) kill(id_, number);
}

std::optional<int> Process::status() {
  for (int news = 0; !status_ && waitpid(id_, &news, WNOHANG | WUNTRACED | WCONTINUED) > 0;) {
    stopped_ = WIFSTOPPED(news);
    if (WIFEXITED(news) || WIFSIGNALED(news)) status_ = news;
  }
  return status_;
}

Signals::Signals() : descriptor_(blockSignals()) {}

void Signals::wait(double seconds) {
  pollfd source{descriptor(), POLLIN, 0};
  poll(&source, 1, static_cast<int>(1000 * seconds));
  receive();
}

void Signals::receive() {
  for (signalfd_siginfo news{}; read(descriptor(), &news, sizeof news) > 0;) {
    if (news.ssi_signo == SIGCHLD || news.ssi_signo == SIGXFSZ || interrupt_ != 0) continue;
    interrupt_ = static_cast<int>(news.ssi_signo);
    fromTerminal_ = interrupt_ == SIGINT && news.ssi_code == SI_KERNEL;
  }
}

void Signals::endBy(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

std::vector<pid_t> descendantsOf(pid_t process) {
  std::vector<pid_t> family{process};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const fs::path& thread : entriesOf(family[next], "task")) {
      std::ifstream children(thread / "children");
      family.insert(family.end(), std::istream_iterator<pid_t>(children), {});
    }
  }
  return {family.begin() + 1, family.end()};
}

std::map<std::uint64_t, int> socketsOf(pid_t process) {
  constexpr std::string_view kPrefix = "socket:[";
  std::map<std::uint64_t, int> sockets;
  for (const fs::path& link : entriesOf(process, "fd")) {
    std::error_code closed;
    if (const std::string target = fs::read_symlink(link, closed); target.starts_with(kPrefix))
      sockets[std::stoull(target.substr(kPrefix.size()))] = std::stoi(link.filename());
  }
  return sockets;
}

double monotonicSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string ownHostName() { return Communicator::hostName(); }

std::string ownProgram() { return fs::read_symlink("/proc/self/exe"); }

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace iskra::launch
