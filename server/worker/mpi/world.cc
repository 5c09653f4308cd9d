#include "server/worker/world.h"

#ifdef AKIN_HAS_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace akin {
namespace {

// Open MPI's launcher sets the first, Slurm's the second and MPICH's the third. Starting MPI without one takes a
// daemon.
bool StartedByLauncher() {
  return std::ranges::any_of(std::initializer_list<const char*>{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_SIZE"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

#ifdef AKIN_HAS_MPI

// MPI's own waits spin. This one sleeps for a small share of the time that it has waited, so it is never much late.
template <typename Test>
void AwaitPolling(const Test& test) {
  using std::chrono::steady_clock;
  constexpr std::chrono::microseconds kSpin(500);
  constexpr steady_clock::duration kLongestSleep = std::chrono::milliseconds(10);
  const steady_clock::time_point start = steady_clock::now();
  int done = 0;
  for (test(&done); done == 0; test(&done)) {
    const steady_clock::duration waited = steady_clock::now() - start;
    waited < kSpin ? std::this_thread::yield() : std::this_thread::sleep_for(std::min(waited / 32, kLongestSleep));
  }
}

class MpiWorld final : public World {
 public:
  MpiWorld() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void Send(int rank, std::string_view bytes) override {
    for (int count = kPieceBytes; count == kPieceBytes; bytes.remove_prefix(count)) {
      count = static_cast<int>(std::min<size_t>(bytes.size(), kPieceBytes));
      MPI_Send(bytes.data(), count, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
    }
  }

  std::string Receive(int rank) override {
    std::string bytes;
    for (int count = kPieceBytes; count == kPieceBytes;) {
      MPI_Status status;
      AwaitPolling([&](int* done) { MPI_Iprobe(rank, 0, MPI_COMM_WORLD, done, &status); });
      MPI_Get_count(&status, MPI_BYTE, &count);
      bytes.resize(bytes.size() + count);
      MPI_Recv(bytes.data() + bytes.size() - count, count, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return bytes;
  }

  std::optional<std::vector<std::string>> AllGather(std::optional<std::string_view> bytes) override {
    const std::int64_t own = bytes ? std::ssize(*bytes) : -1;
    std::vector<std::int64_t> sizes(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&own, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, MPI_COMM_WORLD, &request);
    AwaitPolling([&](int* done) { MPI_Test(&request, done, MPI_STATUS_IGNORE); });
    if (std::ranges::min(sizes) < 0) return std::nullopt;
    const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
    if (total > INT_MAX) throw std::length_error("The ranks' sums pass 2 GiB. Use fewer ranks, columns or clusters.");

    const std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> starts(size_);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::string joined(total, '\0');
    MPI_Allgatherv(bytes->data(), counts[rank_], MPI_BYTE, joined.data(), counts.data(), starts.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
    std::vector<std::string> all(size_);
    for (int rank = 0; rank < size_; ++rank) all[rank].assign(joined, starts[rank], counts[rank]);
    return all;
  }

  void Finish() override { MPI_Finalize(); }

 private:
  // MPI counts in ints. A message ends with its first shorter piece.
  static constexpr int kPieceBytes = 1 << 30;

  int rank_ = 0;
  int size_ = 0;
};

absl::StatusOr<std::unique_ptr<World>> StartMpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) return absl::FailedPreconditionError("This MPI does not allow threads.");
  auto world = std::make_unique<MpiWorld>();
  if (world->size() > 1) return world;
  world->Finish();
  return nullptr;
}

#else

absl::StatusOr<std::unique_ptr<World>> StartMpi() {
  return absl::FailedPreconditionError(
      "This akin-worker was built without MPI. Start it without mpirun, or install libopenmpi-dev and build it again.");
}

#endif

}  // namespace

absl::StatusOr<std::unique_ptr<World>> World::Join() {
  if (!StartedByLauncher()) return nullptr;
  return StartMpi();
}

}  // namespace akin
