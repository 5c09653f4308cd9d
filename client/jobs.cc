#include "client/jobs.h"

#include <fmt/core.h>

#include "akin/v1/job.grpc.pb.h"
#include "client/internal/calls.h"

namespace akin::client {
namespace {

using JobStub = v1::JobService::Stub;

bool HasFinished(const v1::Job& job) {
  return job.state() == v1::Job::STATE_SUCCEEDED || job.state() == v1::Job::STATE_FAILED ||
         job.state() == v1::Job::STATE_CANCELLED;
}

}  // namespace

absl::StatusOr<v1::Job> Jobs::Run(const v1::Job& job, const JobObserver& on_change) const {
  ASSIGN_OR_RETURN(const v1::Job queued, Create(job));
  return Wait(queued.name(), on_change);
}

absl::StatusOr<v1::Job> Jobs::Create(const v1::Job& job, const std::string& request_id) const {
  v1::CreateJobRequest request;
  *request.mutable_job() = job;
  request.set_request_id(internal::OrNewRequestId(request_id));
  return internal::Call(connection_, &JobStub::CreateJob, request);
}

absl::StatusOr<v1::Job> Jobs::Wait(const std::string& name, const JobObserver& on_change) const {
  v1::Job latest;
  internal::Retries retries(connection_);
  const auto observe = [&](v1::Job& job) {
    retries.Reset();
    latest = std::move(job);
    if (on_change) on_change(latest);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(retries.Run([&] {
    const absl::Status status =
        internal::ReadStream(connection_, &JobStub::WatchJob, internal::Named<v1::WatchJobRequest>(name), observe);
    if (HasFinished(latest)) return absl::OkStatus();
    return status.ok() ? absl::UnavailableError("the server ended the watch") : status;
  }));
  if (latest.state() == v1::Job::STATE_SUCCEEDED) return latest;
  if (latest.state() == v1::Job::STATE_CANCELLED) return absl::CancelledError(fmt::format("{} was cancelled.", name));
  return absl::Status(static_cast<absl::StatusCode>(latest.error().code()), latest.error().message());
}

absl::StatusOr<v1::Job> Jobs::Cancel(const std::string& name) const {
  return internal::Call(connection_, &JobStub::CancelJob, internal::Named<v1::CancelJobRequest>(name));
}

absl::StatusOr<v1::Job> Jobs::Get(const std::string& name) const {
  return internal::Call(connection_, &JobStub::GetJob, internal::Named<v1::GetJobRequest>(name));
}

absl::StatusOr<std::vector<v1::Job>> Jobs::List() const {
  return internal::ListAll(connection_, &JobStub::ListJobs, &v1::ListJobsResponse::mutable_jobs);
}

absl::Status Jobs::Delete(const std::string& name) const {
  return internal::CallDelete(connection_, &JobStub::DeleteJob, internal::Named<v1::DeleteJobRequest>(name));
}

absl::StatusOr<std::vector<v1::Method>> Jobs::Methods() const {
  ASSIGN_OR_RETURN(const auto response, internal::Call(connection_, &JobStub::ListMethods, v1::ListMethodsRequest()));
  return std::vector(response.methods().begin(), response.methods().end());
}

}  // namespace akin::client
