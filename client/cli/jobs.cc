#include "client/cli/resources.h"

namespace akin::cli {
namespace {

absl::Status PrintJobs(const absl::StatusOr<std::vector<v1::Job>>& jobs, const JsonFlag& flags) {
  return PrintList(
      jobs, flags, {"Name", "Dataset", "Method", "k", "State", "Created", "Outcome"}, [](const v1::Job& job) {
        const std::string outcome =
            job.has_progress() ? fmt::format("{}, {:.0f}%", job.progress().stage(), 100 * job.progress().fraction())
                               : job.result() + job.error().message();
        return Cells{job.name(),
                     job.dataset(),
                     job.method(),
                     job.clusters() > 0 ? std::to_string(job.clusters()) : "auto",
                     EnumWord(job.state()),
                     FormatTime(job.create_time()),
                     outcome};
      });
}

absl::Status PrintJob(const absl::StatusOr<v1::Job>& job, const JsonFlag& flags) {
  return job.ok() ? PrintJobs(std::vector{*job}, flags) : job.status();
}

}  // namespace

void AddJobCommands(const Command& jobs) {
  jobs.Add<JsonFlag>("list", "List the jobs",
                     [](const JsonFlag& flags, Session& session) { return PrintJobs(session.jobs().List(), flags); });
  jobs.Add<NameFlags>("get", "Show a job", [](const NameFlags& flags, Session& session) {
    return PrintJob(session.jobs().Get(FullName("jobs", flags.name)), flags);
  });
  jobs.Add<NameFlags>("watch", "Wait for a job; Ctrl-C leaves it running",
                      [](const NameFlags& flags, Session& session) {
                        return PrintJob(session.Watch(FullName("jobs", flags.name)), flags);
                      });
  jobs.Add<NameFlags>("cancel", "Stop a job", [](const NameFlags& flags, Session& session) {
    return PrintJob(session.jobs().Cancel(FullName("jobs", flags.name)), flags);
  });
  jobs.Add<DeleteFlags>("delete", "Delete jobs with their results", [](const DeleteFlags& flags, Session& session) {
    return flags.DeleteEach("jobs", [&](const std::string& name) { return session.jobs().Delete(name); });
  });
}

}  // namespace akin::cli
