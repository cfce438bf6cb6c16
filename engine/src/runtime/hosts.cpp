#include "runtime/hosts.hpp"

#include <filesystem>
#include <fstream>

#include "iskra/detail/base/key.hpp"

namespace iskra::detail {
namespace {
namespace fs = std::filesystem;

std::uint64_t ownView() {
  std::error_code ignored;
  // Two machines can have one name, but not one boot.
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return hashValue(Communicator::hostName(), boot, fs::current_path(ignored).native(),
                   fs::read_symlink("/proc/self/ns/mnt", ignored).native(),
                   FileStatus::of(kOwnProgram));
}

}  // namespace

Hosts::Hosts(Job& job) : job_(job) {
  const std::uint64_t view = ownView();
  const Gathered all = job.comm().allGather({"start-up"}, std::as_bytes(std::span(&view, 1)));
  std::vector<std::uint64_t> views(all.byRank.size());
  Reader(all.bytes).read(views.data(), all.bytes.size());
  oneView_ = std::ranges::count(views, view) == std::ssize(views);
  inspects_ = job.rank() > 0 && std::ranges::find(views, view) - views.begin() == job.rank();
  if (!oneView_) rootHost_ = job.fromRoot({"start-up"}, Communicator::hostName());
}

void Hosts::naming(FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    fail("on host {}: {}", Communicator::hostName(), error.what());
  }
}

void Hosts::checkSameProgram() const {
  checkSame({kOwnProgram}, [](const std::string& link) {
    return "the program " + printable(fs::read_symlink(link).native());
  });
}

void Hosts::checkSameInputs(const std::vector<std::string>& paths) const {
  checkSame(paths, [](const std::string& path) { return "the input " + printable(path); });
}

// One file on a shared file system looks the same from everywhere. Only copies have to be read.
void Hosts::checkSame(const std::vector<std::string>& paths,
                      FunctionRef<std::string(const std::string&)> nameOf) const {
  if (oneView_) return;
  const Call call{"comparing the hosts' files"};
  const bool isRoot = job_.rank() == 0;
  const auto reject = [&](std::size_t file, std::string_view problem) {
    fail("{} on host {} (rank {}) {} host {}; put the same file there, or use a shared file system",
         nameOf(paths[file]), Communicator::hostName(), job_.rank(), problem, rootHost_);
  };
  std::vector<std::optional<FileStatus>> own(isRoot || inspects_ ? paths.size() : 0);
  for (std::size_t file = 0; file < own.size(); ++file) own[file] = FileStatus::of(paths[file]);
  const auto expected = job_.fromRoot(call, own);
  std::vector<std::int64_t> isCopy(paths.size());
  job_.runLocal(call, [&] {
    for (std::size_t file = 0; file < own.size(); ++file) {
      if (!own[file]) reject(file, "is missing, though it is on");
      if (!expected[file] || own[file]->size != expected[file]->size)
        reject(file, "differs from that on");
      isCopy[file] = own[file] != expected[file] ? 1 : 0;
    }
  });
  job_.comm().maxInPlace(call, isCopy);

  std::vector<std::uint64_t> hashes(own.size());
  job_.runLocal(call, [&] {
    naming([&] {
      for (std::size_t file = 0; file < own.size(); ++file) {
        if (isCopy[file] != 0) hashes[file] = hashFile(paths[file]);
      }
    });
  });
  const auto rootHashes = job_.fromRoot(call, hashes);
  job_.runLocal(call, [&] {
    for (std::size_t file = 0; file < own.size(); ++file) {
      if (hashes[file] != rootHashes[file]) reject(file, "differs from that on");
    }
  });
}

void Hosts::checkShared(const std::string& folder, const std::string& name) const {
  if (oneView_) return;
  const Call call{"checking a shared folder"};
  const std::string mark = job_.fromRoot(call, fmt::format("{}/.shared-{}", folder, uniqueName()));
  std::error_code ignored;
  const auto leave = [&](const std::string& path) {
    naming([&] { File::create(path, "to " + name); });
  };
  job_.runLocal(call, [&] {
    if (job_.rank() == 0) leave(mark);
  });
  std::optional<Failure> failure;
  try {
    if (inspects_ && !fs::exists(mark, ignored)) {
      fail(
          "{} on host {} (rank {}) is not shared with host {}; choose a folder that all hosts "
          "mount at the same path",
          name, Communicator::hostName(), job_.rank(), rootHost_);
    }
    if (const std::string reply = fmt::format("{}-{}", mark, job_.rank()); inspects_) {
      leave(reply);
      fs::remove(reply, ignored);
    }
  } catch (const Error& error) {
    failure = Failure{error.what()};
  }
  job_.comm().agree(call);
  if (job_.rank() == 0) fs::remove(mark, ignored);
  job_.comm().agree(call, failure);
}

}  // namespace iskra::detail
