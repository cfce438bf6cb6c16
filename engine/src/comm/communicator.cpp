#include "iskra/comm/communicator.hpp"

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <limits>
#include <new>
#include <numeric>
#include <thread>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/comm/placement.hpp"

namespace iskra {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::max();

/// All other messages have the tag 0.
constexpr int kAgreementTag = 1;

/// MPI counts are `int`, so anything longer travels in slices.
constexpr std::size_t kSliceLength = std::size_t{1} << 27;

template <typename T, typename Send>
void forEachSlice(std::span<T> all, const Send& send) {
  for (std::size_t start = 0; start < all.size(); start += kSliceLength) {
    send(all.data() + start, static_cast<int>(std::min(kSliceLength, all.size() - start)));
  }
}

Call withLength(const Call& call, std::size_t length) {
  return {call.name, combineHashes(call.fingerprint, length)};
}

/// For short messages that wait on another rank's work. MPI's own wait would keep a core busy. This
/// one sleeps once the wait is long, in naps that add a thirtieth to it at most.
void waitPatiently(std::span<MPI_Request> requests) {
  using namespace std::chrono_literals;
  constexpr Clock::duration kSpin = 2ms;
  constexpr Clock::duration kLongestNap = 5ms;
  // A message takes a few polls to get through MPI's layers.
  constexpr int kPollsInARow = 16;
  const Clock::time_point start = Clock::now();
  for (;;) {
    for (int poll = 0, done = 0; poll < kPollsInARow; ++poll) {
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
      if (done != 0) return;
    }
    if (const Clock::duration waited = Clock::now() - start; waited > kSpin)
      std::this_thread::sleep_for(std::min(waited / 32, kLongestNap));
  }
}

void reduceInPlace(std::span<std::int64_t> values, MPI_Op operation, MPI_Comm comm) {
  forEachSlice(values, [&](std::int64_t* slice, int length) {
    MPI_Allreduce(MPI_IN_PLACE, slice, length, MPI_INT64_T, operation, comm);
  });
}

void broadcastInPlace(std::span<std::byte> bytes, int root, MPI_Comm comm) {
  forEachSlice(
      bytes, [&](std::byte* slice, int length) { MPI_Bcast(slice, length, MPI_BYTE, root, comm); });
}

void receiveInto(std::span<std::byte> bytes, int source, MPI_Comm comm) {
  forEachSlice(bytes, [&](std::byte* slice, int length) {
    MPI_Recv(slice, length, MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
  });
}

void sendFrom(ByteView bytes, int target, MPI_Comm comm) {
  forEachSlice(bytes, [&](const std::byte* slice, int length) {
    MPI_Send(slice, length, MPI_BYTE, target, 0, comm);
  });
}

/// Peers already count on this rank, so running out of memory here has to end the process.
Bytes receiveBuffer(std::size_t size) noexcept { return Bytes(size); }

Gathered gatherBuffer(const std::vector<std::uint64_t>& sizes) {
  Gathered all{receiveBuffer(std::reduce(sizes.begin(), sizes.end())), {}};
  const std::byte* start = all.bytes.data();
  for (const std::uint64_t size : sizes)
    all.byRank.emplace_back(std::exchange(start, start + size), size);
  return all;
}

std::span<std::byte> slotOf(Gathered& all, int rank) {
  const ByteView slot = all.byRank[static_cast<std::size_t>(rank)];
  return {all.bytes.data() + (slot.data() - all.bytes.data()), slot.size()};
}

/// One for the whole process, so that a rank that leaves through one `Communicator` meets those
/// that wait in another.
MPI_Comm privateWorld() {
  static MPI_Comm world = [] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    // When the transport itself fails, ranks can no longer agree on anything. This handler prints
    // the cause and ends the whole job.
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
    return copy;
  }();
  return world;
}

}  // namespace

struct Communicator::Handle {
  MPI_Comm comm;
};

Communicator Communicator::world() {
  Communicator all;
  if (MpiSession::isRunning()) {
    MPI_Comm_size(MPI_COMM_WORLD, &all.size_);
  } else if (const auto placement = Placement::fromEnvironment();
             placement && placement->ranks != 1) {
    fail("this job has several ranks, but MPI is not running; use iskra::run or an MpiSession");
  }
  if (all.size_ == 1) return all;
  all.handle_ = std::make_unique<Handle>(Handle{privateWorld()});
  MPI_Comm_rank(all.handle_->comm, &all.rank_);
  return all;
}

Communicator Communicator::self() { return {}; }

Communicator::Communicator() = default;
Communicator::Communicator(Communicator&&) noexcept = default;
Communicator::~Communicator() = default;

std::string Communicator::hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Failure Communicator::currentFailure(std::int64_t order) const {
  std::string what;
  try {
    throw;
  } catch (const Error& error) {
    return {error.what(), order};
  } catch (const std::bad_alloc&) {
    what = "out of memory; lower ISKRA_MEMORY so that data spills sooner, or use more machines";
  } catch (const std::exception& error) {
    what = error.what();
  } catch (...) {
    what = "an exception that is not a std::exception";
  }
  return {fmt::format("{} (on rank {})", what, rank_), order};
}

Communicator::Verdict Communicator::compare(const Call& call,
                                            const std::optional<Failure>& failure) {
  const auto signature =
      static_cast<std::int64_t>(combineHashes(hashBytes(asBytes(call.name)), call.fingerprint));
  std::array<std::int64_t, 3> least{signature, ~signature,
                                    failure ? failure->order * size_ + rank_ : kNone};
  const Clock::time_point start = Clock::now();
  // A dissemination barrier, since MPI_Allreduce cannot sleep and MPI_Iallreduce is slower. Some
  // values arrive twice, which does a minimum no harm.
  for (int distance = 1; distance < size_; distance *= 2) {
    decltype(least) other;
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(other.data(), other.size(), MPI_INT64_T, (rank_ + size_ - distance) % size_,
              kAgreementTag, handle_->comm, &requests[0]);
    MPI_Isend(least.data(), least.size(), MPI_INT64_T, (rank_ + distance) % size_, kAgreementTag,
              handle_->comm, &requests[1]);
    waitPatiently(requests);
    std::ranges::transform(least, other, least.begin(), std::ranges::min);
  }
  secondsWaiting_ += std::chrono::duration<double>(Clock::now() - start).count();
  ++traffic_.collectives;

  Verdict verdict{.error = {}, .sameCall = least[0] == ~least[1]};
  if (least[2] != kNone) {
    const ByteView message = failure ? asBytes(failure->message) : ByteView{};
    verdict.error = asText(broadcastFrom(static_cast<int>(least[2] % size_), message));
  } else if (!verdict.sameCall) {
    verdict.error = describeMismatch(call, signature);
  }
  return verdict;
}

std::string Communicator::describeMismatch(const Call& call, std::int64_t signature) {
  std::int64_t rootSignature = signature;
  MPI_Bcast(&rootSignature, 1, MPI_INT64_T, 0, handle_->comm);
  std::int64_t other = signature != rootSignature ? rank_ : kNone;
  reduceInPlace({&other, 1}, MPI_MIN, handle_->comm);
  const std::string rootCall(asText(broadcastFrom(0, asBytes(call.name))));
  const std::string otherCall(asText(broadcastFrom(static_cast<int>(other), asBytes(call.name))));
  return fmt::format(
      "ranks made different calls: rank 0 is in {}, but rank {} is in {}{}. Every rank must run "
      "the same actions in the same order; is one of them inside `if (sc.isRoot())`?",
      rootCall, other, otherCall, rootCall == otherCall ? " with other data or arguments" : "");
}

void Communicator::agree(const Call& call, const std::optional<Failure>& failure) {
  if (const auto error = compare(call, failure).error) throw Error(*error);
}

std::optional<std::string> Communicator::leave(std::optional<Failure> failure) {
  for (;;) {
    Verdict verdict = compare({"the end of the program"}, failure);
    if (verdict.sameCall) return verdict.error;
    if (!failure && verdict.error) failure = Failure{*verdict.error};
  }
}

Bytes Communicator::broadcastFrom(int root, ByteView bytes) {
  std::uint64_t size = bytes.size();
  if (size_ > 1) MPI_Bcast(&size, 1, MPI_UINT64_T, root, handle_->comm);
  count(size);
  Bytes copy = receiveBuffer(size);
  if (rank_ == root) std::ranges::copy(bytes, copy.begin());
  if (size_ > 1) broadcastInPlace(copy, root, handle_->comm);
  return copy;
}

Bytes Communicator::broadcast(const Call& call, ByteView bytes) {
  agree(call);
  return broadcastFrom(0, bytes);
}

std::vector<std::uint64_t> Communicator::sizesOfAll(std::uint64_t size) {
  std::vector<std::uint64_t> sizes(static_cast<std::size_t>(size_), size);
  count(sizes.size() * sizeof size);
  if (size_ > 1)
    MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, handle_->comm);
  return sizes;
}

Gathered Communicator::allGather(const Call& call, ByteView bytes) {
  agree(call);
  Gathered all = gatherBuffer(sizesOfAll(bytes.size()));
  count(all.bytes.size());
  std::ranges::copy(bytes, slotOf(all, rank_).begin());
  if (size_ == 1) return all;
  if (all.bytes.size() > kSliceLength) {
    for (int rank = 0; rank < size_; ++rank) {
      broadcastInPlace(slotOf(all, rank), rank, handle_->comm);
    }
    return all;
  }
  std::vector<int> counts;
  std::vector<int> starts;
  for (const ByteView slot : all.byRank) {
    counts.push_back(static_cast<int>(slot.size()));
    starts.push_back(static_cast<int>(slot.data() - all.bytes.data()));
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all.bytes.data(), counts.data(), starts.data(),
                 MPI_BYTE, handle_->comm);
  return all;
}

Gathered Communicator::gatherToRoot(const Call& call, ByteView bytes) {
  agree(call);
  const std::vector<std::uint64_t> sizes = sizesOfAll(bytes.size());
  if (rank_ != 0) {
    count(bytes.size());
    sendFrom(bytes, 0, handle_->comm);
    return {};
  }
  Gathered all = gatherBuffer(sizes);
  count(all.bytes.size());
  std::ranges::copy(bytes, all.bytes.begin());
  for (int rank = 1; rank < size_; ++rank) receiveInto(slotOf(all, rank), rank, handle_->comm);
  return all;
}

void Communicator::funnel(const Call& call, FunctionRef<void(ByteView)> receive,
                          FunctionRef<ByteView()> send) {
  agree(call);
  for (int distance = 1; distance < size_; distance *= 2) {
    std::uint64_t size = 0;
    if ((rank_ & distance) != 0) {
      const ByteView bytes = send();
      count(size = bytes.size());
      MPI_Send(&size, 1, MPI_UINT64_T, rank_ - distance, 0, handle_->comm);
      return sendFrom(bytes, rank_ - distance, handle_->comm);
    }
    if (rank_ + distance >= size_) continue;
    MPI_Request request{};
    MPI_Irecv(&size, 1, MPI_UINT64_T, rank_ + distance, 0, handle_->comm, &request);
    waitPatiently({&request, 1});
    count(size);
    Bytes bytes = receiveBuffer(size);
    receiveInto(bytes, rank_ + distance, handle_->comm);
    receive(bytes);
  }
}

void Communicator::sumInPlace(const Call& call, std::span<std::int64_t> values) {
  agree(withLength(call, values.size()));
  count(2 * values.size_bytes());
  if (size_ > 1) reduceInPlace(values, MPI_SUM, handle_->comm);
}

void Communicator::maxInPlace(const Call& call, std::span<std::int64_t> values) {
  agree(withLength(call, ~values.size()));
  count(2 * values.size_bytes());
  if (size_ > 1) reduceInPlace(values, MPI_MAX, handle_->comm);
}

void Communicator::sumShares(const Call& call, std::span<const std::int64_t> values,
                             std::span<const std::size_t> shareSizes,
                             std::span<std::int64_t> share) {
  agree(withLength(call, hashBytes(std::as_bytes(shareSizes))));
  if (values.size() > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    fail("{}: {} values are more than ranks can sum at once", call.name, values.size());
  }
  const std::vector<int> counts(shareSizes.begin(), shareSizes.end());
  count(values.size_bytes() + share.size_bytes());
  if (size_ == 1) {
    std::ranges::copy(values, share.begin());
    return;
  }
  constexpr std::size_t kLongShare = 2048;
  if (values.size() < kLongShare * counts.size()) {
    MPI_Reduce_scatter(values.data(), share.data(), counts.data(), MPI_INT64_T, MPI_SUM,
                       handle_->comm);
    return;
  }
  // MPI would copy long values into fresh pages, which costs more than a round with each rank.
  std::vector<std::size_t> starts(counts.size());
  std::exclusive_scan(shareSizes.begin(), shareSizes.end(), starts.begin(), std::size_t{0});
  const std::int64_t* const own = values.data() + starts[static_cast<std::size_t>(rank_)];
  Buffer<std::int64_t> more(size_ > 2 ? share.size() : 0);
  for (int step = 1; step < size_; ++step) {
    const auto target = static_cast<std::size_t>((rank_ + step) % size_);
    std::int64_t* const received = step == 1 ? share.data() : more.data();
    MPI_Sendrecv(values.data() + starts[target], counts[target], MPI_INT64_T,
                 static_cast<int>(target), 0, received, static_cast<int>(share.size()), MPI_INT64_T,
                 (rank_ + size_ - step) % size_, 0, handle_->comm, MPI_STATUS_IGNORE);
    std::transform(share.begin(), share.end(), step == 1 ? own : received, share.begin(),
                   std::plus());
  }
}

void Communicator::exchange(const Call& call, std::span<const ByteView> outgoing,
                            FunctionRef<void(Bytes)> receive) {
  agree(call);
  std::vector<std::uint64_t> sizes;
  for (const ByteView bytes : outgoing)
    count(2 * sizeof sizes[0] + sizes.emplace_back(bytes.size()));
  if (size_ > 1)
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, handle_->comm);

  std::vector<MPI_Request> sends;
  for (int target = 0; target < size_; ++target) {
    if (target == rank_) continue;
    forEachSlice(
        outgoing[static_cast<std::size_t>(target)], [&](const std::byte* slice, int length) {
          MPI_Isend(slice, length, MPI_BYTE, target, 0, handle_->comm, &sends.emplace_back());
        });
  }
  // Each rank starts with a different peer, so that no sender serves all at once.
  for (int step = 0; step < size_; ++step) {
    const int source = (rank_ + step) % size_;
    Bytes bytes = receiveBuffer(sizes[static_cast<std::size_t>(source)]);
    count(bytes.size());
    if (source == rank_) {
      std::ranges::copy(outgoing[static_cast<std::size_t>(rank_)], bytes.begin());
    } else {
      receiveInto(bytes, source, handle_->comm);
    }
    if (!bytes.empty()) receive(std::move(bytes));
  }
  if (size_ > 1) MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
}

}  // namespace iskra
