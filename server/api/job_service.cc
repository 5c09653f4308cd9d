#include "akin/v1/job.grpc.pb.h"
#include "server/api/serve.h"
#include "server/api/services.h"
#include "server/api/watch_stream.h"
#include "server/jobs/jobs.h"

namespace akin {
namespace {

class JobService final : public v1::JobService::WithCallbackMethod_WatchJob<v1::JobService::Service> {
 public:
  JobService(Gate& gate, Jobs& jobs, TaskQueue& workers) : gate_(gate), jobs_(jobs), workers_(workers) {}

  grpc::Status CreateJob(grpc::ServerContext* context, const v1::CreateJobRequest* request,
                         v1::Job* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.Create(*request); });
  }

  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request, v1::Job* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.Get(*request); });
  }

  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.List(*request); });
  }

  grpc::ServerWriteReactor<v1::Job>* WatchJob(grpc::CallbackServerContext* context,
                                              const v1::WatchJobRequest* request) override {
    const std::shared_ptr<WatchStream> stream = WatchStream::Create(gate_, context);
    if (const std::shared_ptr<JobWatcher> watcher = stream->Start(*request)) {
      workers_.Add([this, request = *request, watcher] { jobs_.Watch(request, watcher); });
    }
    return stream.get();
  }

  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.Cancel(*request); });
  }

  grpc::Status DeleteJob(grpc::ServerContext* context, const v1::DeleteJobRequest* request,
                         google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.Delete(*request); });
  }

  grpc::Status ListMethods(grpc::ServerContext* context, const v1::ListMethodsRequest* request,
                           v1::ListMethodsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return jobs_.ListMethods(*request); });
  }

 private:
  Gate& gate_;
  Jobs& jobs_;
  TaskQueue& workers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(Gate& gate, Jobs& jobs, TaskQueue& workers) {
  return std::make_unique<JobService>(gate, jobs, workers);
}

}  // namespace akin
