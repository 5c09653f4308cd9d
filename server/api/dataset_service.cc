#include "akin/v1/dataset.grpc.pb.h"
#include "server/api/serve.h"
#include "server/api/services.h"
#include "server/datasets/datasets.h"

namespace akin {
namespace {

class DatasetService final : public v1::DatasetService::Service {
 public:
  DatasetService(Gate& gate, Datasets& datasets) : gate_(gate), datasets_(datasets) {}

  grpc::Status UploadDataset(grpc::ServerContext* context, grpc::ServerReader<v1::UploadDatasetRequest>* stream,
                             v1::Dataset* response) override {
    return Serve(gate_, context, stream, response,
                 [&](const Call& call, auto receive) { return datasets_.UploadDataset(call, receive); });
  }

  grpc::Status GetUpload(grpc::ServerContext* context, const v1::GetUploadRequest* request,
                         v1::Upload* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return datasets_.GetUpload(*request); });
  }

  grpc::Status GetDataset(grpc::ServerContext* context, const v1::GetDatasetRequest* request,
                          v1::Dataset* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return datasets_.Get(*request); });
  }

  grpc::Status ListDatasets(grpc::ServerContext* context, const v1::ListDatasetsRequest* request,
                            v1::ListDatasetsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return datasets_.List(*request); });
  }

  grpc::Status DeleteDataset(grpc::ServerContext* context, const v1::DeleteDatasetRequest* request,
                             google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return datasets_.Delete(*request); });
  }

  grpc::Status ListRows(grpc::ServerContext* context, const v1::ListRowsRequest* request,
                        v1::ListRowsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return datasets_.ListRows(*request); });
  }

 private:
  Gate& gate_;
  Datasets& datasets_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDatasetService(Gate& gate, Datasets& datasets) {
  return std::make_unique<DatasetService>(gate, datasets);
}

}  // namespace akin
