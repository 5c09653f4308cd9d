#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "storage/connection.h"

namespace akin {

// A SQLite database in WAL mode with synchronous=FULL. Safe to use from many threads.
//
// Read and Write take a function of a Connection& that returns a Status or a StatusOr, and return what it does.
class Database {
 public:
  // Runs, each in a transaction, the `migrations` that the file has not had; its schema version is their count.
  // A file from a later version is refused untouched.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& file,
                                                        std::span<const std::string_view> migrations);

  // Runs `work` on one snapshot. Readers wait for nobody.
  template <typename Work>
  std::invoke_result_t<Work, Connection&> Read(const Work& work) {
    return Transact(&Database::ReadSnapshot, work);
  }

  // Runs `work` atomically: on OK its changes are on disk, and otherwise none is made. Writes that arrive together
  // share one commit, so `work` must be brief, and may run on another caller's thread.
  template <typename Work>
  std::invoke_result_t<Work, Connection&> Write(const Work& work) {
    return Transact(&Database::WriteInGroup, work);
  }

 private:
  using Body = absl::FunctionRef<absl::Status(Connection&)>;

  struct PendingWrite {
    Body body;
    absl::Status status;
    bool done = false;
  };

  Database(std::filesystem::path file, std::unique_ptr<Connection> writer)
      : file_(std::move(file)), writer_(std::move(writer)) {}

  template <typename Work, typename Outcome = std::invoke_result_t<Work, Connection&>>
  Outcome Transact(absl::Status (Database::*transaction)(Body), const Work& work) {
    if constexpr (std::is_same_v<Outcome, absl::Status>) {
      return (this->*transaction)(work);
    } else {
      Outcome outcome;
      RETURN_IF_ERROR((this->*transaction)([&](Connection& sql) { return (outcome = work(sql)).status(); }));
      return outcome;
    }
  }

  absl::Status ReadSnapshot(Body body);
  absl::Status WriteInGroup(Body body);
  absl::Status CommitGroup(std::span<PendingWrite* const> group);

  const std::filesystem::path file_;
  const std::unique_ptr<Connection> writer_;  // Used by the thread that set `committing_`.

  std::mutex mutex_;
  std::condition_variable committed_;
  bool committing_ = false;
  std::vector<PendingWrite*> pending_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace akin
