#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "server/campaigns/live_campaign.h"
#include "server/common/heavy_work.h"
#include "server/common/task_queue.h"
#include "server/datasets/datasets.h"
#include "storage/campaign_store.h"
#include "storage/storage.h"

namespace akin {

// The campaigns that are in memory, one object for each. It loads them on demand, stores their summaries every
// second, and lets idle ones go. Safe to use from many threads.
class CampaignRegistry {
 public:
  CampaignRegistry(Storage& storage, Datasets& datasets, std::chrono::milliseconds idle_time,
                   std::int64_t memory_limit);
  ~CampaignRegistry() { Stop(); }

  // Stops loading, and stores the last summaries.
  void Stop();

  // For building campaigns' models. These are not the turns of Results, so that no annotator waits for a map.
  HeavyWork& heavy_work() { return heavy_work_; }

  absl::StatusOr<campaign_store::Record> FindRecord(std::int64_t id);
  // A load goes on even if its caller gives up, so that the next try finds it done.
  absl::StatusOr<std::shared_ptr<LiveCampaign>> Load(std::int64_t id);
  // Load, at the dataset's latest revision.
  absl::StatusOr<std::shared_ptr<LiveCampaign>> LoadLatest(std::int64_t id);
  // Null if the campaign is not in memory.
  std::shared_ptr<LiveCampaign> Find(std::int64_t id);
  // All that are in memory, or those of one dataset.
  std::vector<std::shared_ptr<LiveCampaign>> Loaded(std::string_view dataset = "");
  // Takes the state of a campaign that has just been stored.
  void Adopt(std::int64_t id, CampaignState state);
  // Lets go of a campaign that has been deleted.
  void Forget(std::int64_t id);

 private:
  struct Slot {
    std::mutex loading;
    // These are under the registry's mutex.
    std::shared_ptr<LiveCampaign> campaign;
    std::chrono::steady_clock::time_point last_used;
  };

  absl::StatusOr<std::shared_ptr<LiveCampaign>> LoadOnce(std::int64_t id,
                                                         absl::FunctionRef<absl::StatusOr<CampaignState>()> read);
  absl::StatusOr<CampaignState> ReadState(std::int64_t id, Run& run);
  void Tend();

  Storage& storage_;
  Datasets& datasets_;
  const std::chrono::milliseconds idle_time_;
  HeavyWork heavy_work_;
  std::atomic<bool> stopped_ = false;
  const Run until_stopped_{[this] { return stopped_.load(); }, nullptr};
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<Slot>> slots_;
  TaskQueue ahead_{2, TaskQueue::Priority::kInteractive};
  TaskQueue revisions_{1, TaskQueue::Priority::kBackground};
  std::jthread tender_;
};

absl::StatusOr<v1::Campaign> CampaignOf(const campaign_store::Record& record);

}  // namespace akin
