#include "server/api/readings.h"

#include "server/api/gate.h"
#include "server/campaigns/campaigns.h"
#include "server/jobs/jobs.h"

namespace akin {

std::vector<Reading> ReadServer(const Gate& gate, Jobs& jobs, Campaigns& campaigns,
                                const std::filesystem::path& data_directory) {
  const Gate::Load load = gate.load();
  const JobCounts counts = jobs.Counts();
  std::vector<Reading> readings = {
      {"akin_open_calls", "Calls under way, streams included.", {{"", load.calls}}},
      {"akin_open_streams", "Streams that are open.", {{"", load.streams}}},
      {"akin_jobs", "Jobs that have not finished.", {{"queued", counts.queued}, {"running", counts.running}}},
      {"akin_finished_jobs_total",
       "Jobs that have finished.",
       {{"succeeded", counts.succeeded}, {"failed", counts.failed}, {"cancelled", counts.cancelled}}},
      {"akin_job_compute_seconds_total",
       "The compute time of the jobs that succeeded.",
       {{"", counts.compute_seconds}}},
      {"akin_campaigns_in_memory", "Campaigns that were used lately.", {{"", campaigns.CountInMemory()}}},
  };
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(data_directory, error);
  if (!error) readings.push_back({"akin_disk_free_bytes", "Room for the data directory.", {{"", disk.available}}});
  return readings;
}

}  // namespace akin
