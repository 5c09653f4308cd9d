#include "akin/v1/worker.grpc.pb.h"
#include "server/api/serve.h"
#include "server/api/services.h"
#include "server/dispatch/dispatcher.h"

namespace akin {
namespace {

class WorkerService final : public v1::WorkerService::Service {
 public:
  WorkerService(Gate& gate, Dispatcher& dispatcher) : gate_(gate), dispatcher_(dispatcher) {}

  grpc::Status LeaseJob(grpc::ServerContext* context, const v1::LeaseJobRequest* request,
                        v1::LeaseJobResponse* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return dispatcher_.LeaseJob(call, *request); });
  }

  grpc::Status RenewLease(grpc::ServerContext* context, const v1::RenewLeaseRequest* request,
                          google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return dispatcher_.RenewLease(*request); });
  }

  grpc::Status ReleaseLease(grpc::ServerContext* context, const v1::ReleaseLeaseRequest* request,
                            google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return dispatcher_.ReleaseLease(*request); });
  }

  grpc::Status ReadInput(grpc::ServerContext* context, const v1::ReadInputRequest* request,
                         grpc::ServerWriter<v1::InputPart>* writer) override {
    return Serve(gate_, context, request, writer,
                 [&](const Call&, const auto& send) { return dispatcher_.ReadInput(*request, send); });
  }

  grpc::Status SaveCheckpoint(grpc::ServerContext* context, grpc::ServerReader<v1::SaveCheckpointRequest>* reader,
                              google::protobuf::Empty* response) override {
    return Serve(gate_, context, reader, response,
                 [&](const Call&, const auto& receive) { return dispatcher_.SaveCheckpoint(receive); });
  }

  grpc::Status FinishJob(grpc::ServerContext* context, grpc::ServerReader<v1::FinishJobRequest>* reader,
                         google::protobuf::Empty* response) override {
    return Serve(gate_, context, reader, response,
                 [&](const Call&, const auto& receive) { return dispatcher_.FinishJob(receive); });
  }

 private:
  Gate& gate_;
  Dispatcher& dispatcher_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Gate& gate, Dispatcher& dispatcher) {
  return std::make_unique<WorkerService>(gate, dispatcher);
}

}  // namespace akin
