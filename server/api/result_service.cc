#include "akin/v1/result.grpc.pb.h"
#include "server/api/reply_stream.h"
#include "server/api/services.h"
#include "server/results/results.h"

namespace akin {
namespace {

class ResultService final : public v1::ResultService::WithCallbackMethod_StreamPredict<v1::ResultService::Service> {
 public:
  ResultService(Gate& gate, Results& results, TaskQueue& workers) : gate_(gate), results_(results), workers_(workers) {}

  grpc::Status GetResult(grpc::ServerContext* context, const v1::GetResultRequest* request,
                         v1::Result* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.Get(*request); });
  }

  grpc::Status ListResults(grpc::ServerContext* context, const v1::ListResultsRequest* request,
                           v1::ListResultsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.List(*request); });
  }

  grpc::Status DeleteResult(grpc::ServerContext* context, const v1::DeleteResultRequest* request,
                            google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.Delete(*request); });
  }

  grpc::Status DeriveResult(grpc::ServerContext* context, const v1::DeriveResultRequest* request,
                            v1::Result* response) override {
    return Serve(gate_, context, request, response, [&](const Call& call) { return results_.Derive(call, *request); });
  }

  grpc::Status ListAssignments(grpc::ServerContext* context, const v1::ListAssignmentsRequest* request,
                               v1::ListAssignmentsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.ListAssignments(*request); });
  }

  grpc::Status StreamAssignments(grpc::ServerContext* context, const v1::StreamAssignmentsRequest* request,
                                 grpc::ServerWriter<v1::Assignments>* writer) override {
    return Serve(gate_, context, request, writer,
                 [&](const Call&, auto send) { return results_.StreamAssignments(*request, send); });
  }

  grpc::Status ListClusters(grpc::ServerContext* context, const v1::ListClustersRequest* request,
                            v1::ListClustersResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.ListClusters(*request); });
  }

  grpc::Status ListFeatureWeights(grpc::ServerContext* context, const v1::ListFeatureWeightsRequest* request,
                                  v1::ListFeatureWeightsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return results_.ListFeatureWeights(*request); });
  }

  grpc::Status MeasureHubness(grpc::ServerContext* context, const v1::MeasureHubnessRequest* request,
                              v1::HubnessReport* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return results_.ReportHubness(call, *request); });
  }

  grpc::Status ExportResult(grpc::ServerContext* context, const v1::ExportResultRequest* request,
                            grpc::ServerWriter<v1::ExportChunk>* writer) override {
    return Serve(gate_, context, request, writer,
                 [&](const Call&, auto send) { return results_.Export(*request, send); });
  }

  grpc::Status Predict(grpc::ServerContext* context, const v1::PredictRequest* request,
                       v1::Assignments* response) override {
    return Serve(gate_, context, request, response, [&](const Call& call) { return results_.Predict(call, *request); });
  }

  grpc::ServerBidiReactor<v1::PredictRequest, v1::Assignments>* StreamPredict(
      grpc::CallbackServerContext* context) override {
    return new ReplyStream<v1::PredictRequest, v1::Assignments>(
        gate_, context, workers_,
        [this, result = std::string()](const Call& call, v1::PredictRequest& request) mutable {
          if (!request.result().empty()) result = request.result();
          request.set_result(result);
          return results_.Predict(call, request);
        });
  }

  grpc::Status PredictFile(grpc::ServerContext* context,
                           grpc::ServerReaderWriter<v1::Assignments, v1::PredictFileRequest>* stream) override {
    return Serve(gate_, context, stream,
                 [&](const Call& call, auto receive, auto send) { return results_.PredictFile(call, receive, send); });
  }

 private:
  Gate& gate_;
  Results& results_;
  TaskQueue& workers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeResultService(Gate& gate, Results& results, TaskQueue& workers) {
  return std::make_unique<ResultService>(gate, results, workers);
}

}  // namespace akin
