#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <mutex>

#include "server/campaigns/campaign_state.h"
#include "server/common/heavy_work.h"
#include "server/common/task_queue.h"
#include "server/datasets/datasets.h"
#include "storage/database.h"

namespace akin {

// A campaign in memory, kept in step with its rows in the database. Safe to use from many threads.
class LiveCampaign {
 public:
  // `state.model` has followed all of `state.log`, which is stored. `ahead` prepares questions.
  LiveCampaign(std::int64_t id, CampaignState state, Database& database, TaskQueue& ahead);

  std::int64_t id() const { return id_; }

  // Returns `work(state)`, run under the campaign's lock. It must not append to the log.
  template <typename Work>
  auto With(const Work& work) {
    const std::lock_guard lock(mutex_);
    return work(state_);
  }

  // Runs `append` under the lock, then waits until the log is on disk and the model has followed it. `append` checks
  // everything before its first change. Calls that arrive together share a commit.
  absl::Status Amend(absl::FunctionRef<absl::Status(CampaignState&)> append);

  // Moves to the dataset's latest revision. Annotators go on with the old one meanwhile.
  absl::Status TakeInNewRows(Datasets& datasets, HeavyWork& heavy_work, const Run& outer);

  // Stores the settings, progress and neighborhoods, if they have changed.
  absl::Status SaveSummary();
  // Stores the settings that `change` makes, or leaves them as they were.
  absl::Status ChangeSettings(absl::FunctionRef<absl::Status(v1::Campaign&)> change);

  // Held by whoever labels all rows or changes clusters' names.
  std::mutex& clustering_mutex() { return clustering_mutex_; }

 private:
  // Why the entries after `stored_id` were dropped, once they have been.
  struct WriteFailure {
    absl::Status status;
    std::int64_t stored_id = 0;
  };

  absl::Status StorePending(std::int64_t needed_id, const WriteFailure& failure);
  absl::Status FollowLog();
  // Needs `summary_mutex_`.
  absl::Status StoreSummary(bool even_if_unchanged);

  const std::int64_t id_;
  Database& database_;
  TaskQueue& ahead_;

  // Each of these four is taken before `mutex_`, never after.
  std::mutex clustering_mutex_;
  std::mutex revision_mutex_;
  std::mutex summary_mutex_;
  std::mutex write_mutex_;
  std::tuple<std::int64_t, RowIndex, bool> summarized_;  // The last id, rows and exhaustion that are stored.

  std::mutex mutex_;
  CampaignState state_;
  std::int64_t stored_id_;
  std::shared_ptr<WriteFailure> next_failure_ = std::make_shared<WriteFailure>();
};

}  // namespace akin
