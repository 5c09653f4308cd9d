#pragma once

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <functional>
#include <thread>

#include "tests/server/api/served_test.h"

namespace akin {

// A real akin-worker, alone or as several ranks under mpirun. It is killed with the object.
class WorkerProcess {
 public:
  WorkerProcess(const std::string& server, const std::string& name, int ranks = 1,
                const std::vector<std::string>& flags = {})
      : process_(Command(server, name, ranks, flags)) {}
  ~WorkerProcess() {
    for (const pid_t rank : Ranks()) kill(rank, SIGKILL);
  }

  Process& process() { return process_; }
  bool ScratchIsEmpty() const { return std::filesystem::is_empty(scratch_.path()); }
  // What mpirun has started, in the order of the ranks.
  std::vector<pid_t> Ranks() const {
    std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", process_.pid()));
    return {std::istream_iterator<pid_t>(children), {}};
  }

 private:
  std::vector<std::string> Command(const std::string& server, const std::string& name, int ranks,
                                   const std::vector<std::string>& flags) const {
    const std::string scratch = scratch_.path();
    std::vector<std::string> command;
    if (ranks > 1) {
      command =
          absl::StrSplit(AKIN_MPIRUN
                         " --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
                         "--mca mpi_yield_when_idle 1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none",
                         ' ');
      command.insert(command.end(), {"--mca", "orte_tmpdir_base", scratch, "--mca", "btl_vader_backing_directory",
                                     scratch, "-np", std::to_string(ranks)});
      // Open MPI never frees what it allocates at its start, in plugins that it unloads before they can be named.
      command.insert(command.end(), {"-x", "LSAN_OPTIONS=detect_leaks=0"});
    }
    command.insert(command.end(),
                   {BuiltProgram("akin-worker"), "--server", server, "--name", name, "--scratch-dir", scratch});
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }

  ScratchDirectory scratch_;
  Process process_;
};

inline void AwaitThat(const std::string& what, const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("It never came true that " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// A server that leaves its jobs to workers, and another that runs the same jobs alone, to say what is right.
class WorkerTest : public ServedTest {
 protected:
  explicit WorkerTest(std::vector<std::string> flags = {"--jobs", "0", "--lease-seconds", "2"})
      : ServedTest(std::move(flags)) {}

  // The name is the same on both servers.
  std::string UploadToBoth(const client::Input& input, const client::UploadOptions& options = {}) {
    Must(alone_.datasets().Upload(input, options));
    return Must(client_.datasets().Upload(input, options)).name();
  }

  // Groups that overlap, so that k-means takes many iterations and its outcome depends on every bit.
  std::string UploadBlurToBoth(int rows) { return UploadToBoth(CsvFile(GroupsCsv(0, rows, 6)), LabelledBy("truth")); }

  static client::UploadOptions LabelledBy(const std::string& column) {
    client::UploadOptions options;
    options.columns.emplace_back().set_name(column);
    options.columns.back().set_role(v1::COLUMN_ROLE_LABEL);
    return options;
  }

  // About a second of work, or with `endless` hours.
  v1::Job LongJob(bool endless = false) {
    v1::Job job = KMeansJob(UploadBlurToBoth(20'000), 16);
    job.set_threads(1);
    (*job.mutable_options())["tolerance"] = "0";
    (*job.mutable_options())["restarts"] = endless ? "1000000" : "250";
    return job;
  }

  void AwaitMidJob(const std::string& job, const std::string& worker) {
    AwaitThat(worker + " is in the middle of " + job, [&] {
      const v1::Job now = Must(client_.jobs().Get(job));
      if (now.state() > v1::Job::STATE_RUNNING) throw std::runtime_error("Too late: " + now.DebugString());
      return now.worker() == worker && now.progress().stage() == "Running k-means";
    });
  }

  // `finished` is a worker's run of `job`.
  void ExpectSameAsAlone(const v1::Job& job, const v1::Job& finished) {
    const std::string expected = Must(alone_.jobs().Run(job)).result();
    EXPECT_TRUE(std::ranges::equal(Must(client_.results().Assignments(finished.result())).clusters(),
                                   Must(alone_.results().Assignments(expected)).clusters()));
    const v1::Result want = Must(alone_.results().Get(expected));
    const v1::Result got = Must(client_.results().Get(finished.result()));
    EXPECT_EQ(got.metrics().objective(), want.metrics().objective());
    EXPECT_NEAR(got.metrics().silhouette(), want.metrics().silhouette(), 1e-5);
    EXPECT_NEAR(got.metrics().davies_bouldin(), want.metrics().davies_bouldin(), 1e-9);
    EXPECT_EQ(got.agreement().ari(), want.agreement().ari());
    EXPECT_EQ(Portraits(got), Portraits(want));
  }

  // Waits for the job, which must be the only one.
  void ExpectOneRightResult(const v1::Job& job, const std::string& name, const std::string& worker) {
    const v1::Job finished = Must(client_.jobs().Wait(name));
    EXPECT_EQ(finished.worker(), worker);
    ExpectSameAsAlone(job, finished);
    EXPECT_EQ(Must(client_.results().List()).size(), 1);
    EXPECT_EQ(StoredFiles(), 2);  // The dataset's and the result's.
  }

  ServerProcess alone_server_;
  client::Client alone_ = Must(client::Client::Connect(alone_server_.address()));

 private:
  static std::vector<std::string> Portraits(const v1::Result& result) {
    std::vector<std::string> phrases;
    for (const v1::Cluster& cluster : result.clusters()) {
      phrases.push_back(fmt::format("{} rows like {}", cluster.size(), fmt::join(cluster.typical_rows(), " ")));
      for (const v1::Trait& trait : cluster.traits()) phrases.push_back(trait.phrase());
    }
    return phrases;
  }
};

}  // namespace akin
