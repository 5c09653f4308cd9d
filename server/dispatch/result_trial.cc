#include "server/dispatch/result_trial.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>

#include "server/common/messages.h"
#include "server/datasets/table_slice.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/wire.h"
#include "server/results/codes.h"
#include "server/results/stored_parameters.h"
#include "storage/files.h"

namespace akin {
namespace {

constexpr std::string_view kTrialFlag = "--try-result";

// The dataset, a slice of its rows, the result and its details.
using TrialInput = std::array<std::string, 4>;

absl::Status PlaceTrialRows(const TrialInput& input) {
  const auto& [dataset_bytes, slice, summary_bytes, details_bytes] = input;
  ASSIGN_OR_RETURN(v1::Dataset dataset, ParseStored<v1::Dataset>(dataset_bytes));
  ASSIGN_OR_RETURN(const v1::Result summary, ParseStored<v1::Result>(summary_bytes));
  ASSIGN_OR_RETURN(const stored::ResultDetails details, ParseStored<stored::ResultDetails>(details_bytes));
  ASSIGN_OR_RETURN(const auto features, LoadStoredFeatures(details.features()));
  ASSIGN_OR_RETURN(const auto model, LoadModel(details.model()));
  const auto table = ReadSlice(std::make_shared<v1::Dataset>(std::move(dataset)), slice, nullptr);
  Run run;
  ASSIGN_OR_RETURN(const auto points, features->Transform(table, run));
  ASSIGN_OR_RETURN(const Assignments placed, model->Place(*points, run));
  if (const auto coder = CoderOf(model, summary, details)) RETURN_IF_ERROR(coder->Encode(*points, run).status());
  const bool sound = points->columns() > 0 && points->columns() == summary.dimensions() &&
                     std::ssize(features->Names()) == points->columns() && std::ssize(placed.labels) == table->rows();
  return sound ? absl::OkStatus() : absl::InvalidArgumentError("The shapes differ.");
}

// Returns the status that waitpid gives.
absl::StatusOr<int> RunTrialProcess(std::string_view input) {
  const std::unique_ptr<FILE, decltype(&fclose)> file(fdopen(memfd_create("result", MFD_CLOEXEC), "w"), fclose);
  if (file == nullptr || fwrite(input.data(), 1, input.size(), file.get()) != input.size() || fflush(file.get()) != 0) {
    return absl::ResourceExhaustedError("The server has no room to check the worker's result.");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(file.get()), STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::string program = "akin-server";
  std::string flag(kTrialFlag);
  const std::array<char*, 3> arguments = {program.data(), flag.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) {
    return absl::InternalError("The server cannot start the process that checks a worker's result.");
  }
  return status;
}

}  // namespace

absl::Status TryResult(const StoredTable& table, const v1::Result& summary, std::string_view details) {
  constexpr RowIndex kTrialRows = 150;  // Whole tiles and a rest, which take different paths.
  TrialInput input = {table.dataset().SerializeAsString(), "", summary.SerializeAsString(), std::string(details)};
  RETURN_IF_ERROR(
      WriteSlice(table, table.feature_columns(), {0, std::min(kTrialRows, table.rows())}, AppendingTo(input[1])));
  ASSIGN_OR_RETURN(const int status, RunTrialProcess(wire::Encode(input)));
  if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS) return absl::OkStatus();
  return absl::InvalidArgumentError("Its model cannot place the dataset's own rows.");
}

bool IsResultTrial(int argc, const char* const* argv) { return argc == 2 && argv[1] == kTrialFlag; }

int RunResultTrial() {
  constexpr rlimit kNoCoreFile = {0, 0};
  constexpr rlimit kProcessorSeconds = {600, 600};
  setrlimit(RLIMIT_CORE, &kNoCoreFile);
  setrlimit(RLIMIT_CPU, &kProcessorSeconds);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto input = MappedFile::Open("/proc/self/fd/0");
  absl::Status status = input.status();
  try {
    if (status.ok()) WithThreads(1, [&] { status = PlaceTrialRows(wire::Decode<TrialInput>((*input)->bytes())); });
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace akin
