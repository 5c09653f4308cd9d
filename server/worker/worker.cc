#include "server/worker/worker.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "server/common/memory_watch.h"
#include "server/worker/follower.h"
#include "server/worker/leased_job.h"
#include "server/worker/shard_method.h"
#include "server/worker/spread_job.h"

namespace akin {
namespace {

absl::StatusOr<std::filesystem::path> MakeScratchFolder(const std::filesystem::path& parent) {
  std::string path = parent / "akin-worker-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  return absl::ErrnoToStatus(errno, fmt::format("Pass another --scratch-dir. Cannot write in {}", parent.string()));
}

// Also makes the first rank wait until all can reach the server.
std::int64_t LeastMemory(std::int64_t own, World* world) {
  if (world == nullptr) return own;
  const std::optional<std::vector<std::string>> all = world->AllGather(wire::Encode(own));
  for (const std::string& bytes : *all) own = std::min(own, wire::Decode<std::int64_t>(bytes));
  return own;
}

// What no wait will mend.
bool IsRefusal(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) || absl::IsFailedPrecondition(status) ||
         absl::IsInvalidArgument(status) || absl::IsUnimplemented(status);
}

absl::Status TakeJobs(const WorkerOptions& options, const v1::LeaseJobRequest& request, const Workplace& workplace,
                      World* world, const std::stop_token& stop) {
  using std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kLeastInterval(900);
  spdlog::info("Working for {} as {}, with {} rank(s)", options.server, request.worker(), request.ranks());
  bool reached = true;
  for (steady_clock::time_point idle_since = steady_clock::now(); !stop.stop_requested();) {
    const steady_clock::time_point asked = steady_clock::now();
    const absl::StatusOr<v1::LeaseJobResponse> response = workplace.server.LeaseJob(request);
    if (response.ok() && response->has_lease()) {
      RETURN_IF_ERROR(RunLeasedJob(response->lease(), workplace, world, stop));
      idle_since = steady_clock::now();
      continue;
    }
    if (stop.stop_requested()) break;
    if (IsRefusal(response.status())) return response.status();
    if (reached && !response.ok()) spdlog::warn("{} Waiting for it.", std::string(response.status().message()));
    reached = response.ok();
    if (options.idle_limit && steady_clock::now() - idle_since >= *options.idle_limit) return response.status();
    std::this_thread::sleep_until(asked + kLeastInterval);  // A server that has many workers answers at once.
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunWorker(const WorkerOptions& options, World* world, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::filesystem::path folder, MakeScratchFolder(options.scratch_directory));
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  ASSIGN_OR_RETURN(ServerLink server, ServerLink::Connect(options.server, options.connection, stop));
  const FileStore scratch(folder);
  const std::int64_t memory_limit = MemoryLimitOrAll(options.memory_limit);
  MemoryBudget memory(memory_limit);
  const bool follows = world != nullptr && world->rank() > 0;
  const std::string name = follows ? fmt::format("{} (rank {})", options.name, world->rank()) : options.name;
  const Workplace workplace{name, std::move(server), scratch, memory, options.threads};

  v1::LeaseJobRequest request;
  request.set_worker(options.name);
  request.set_version(AKIN_VERSION);
  request.set_ranks(world != nullptr ? world->size() : 1);
  request.set_memory_bytes(LeastMemory(memory_limit, world));
  absl::Status status;
  if (follows) {
    Follow(*world, workplace, stop);
  } else {
    status = TakeJobs(options, request, workplace, world, stop);
    if (world != nullptr) OrderAll(*world, {Order::Kind::kExit});
  }
  if (world != nullptr) world->Finish();
  return status;
}

}  // namespace akin
