#include "server/jobs/job_checkpoints.h"

#include <spdlog/spdlog.h>

#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/results/stored_parameters.h"

namespace akin {

Checkpoints CheckpointsOfJob(Storage& storage, std::int64_t job) {
  const auto load = [&storage, job]() -> std::optional<Parameters> {
    const std::shared_ptr<const MappedFile> file = storage.checkpoints().Load(job);
    if (file == nullptr) return std::nullopt;
    const auto saved = ParseStored<stored::Parameters>(file->bytes());
    return saved.ok() ? std::optional(FromStored(*saved)) : std::nullopt;
  };
  const auto save = [&storage, job](const Parameters& state) {
    absl::Status status = storage.checkpoints().Save(job, ToStored(state).SerializeAsString());
    if (status.ok()) {
      status = storage.database().Write([&](Connection& sql) { return job_store::ForgetEarlierStarts(sql, job); });
    }
    if (!status.ok()) spdlog::warn("Cannot save a checkpoint of {}: {}", kJobs.Name(job), status.ToString());
  };
  return {load, save};
}

}  // namespace akin
