#include "akin/v1/layout.grpc.pb.h"
#include "server/api/serve.h"
#include "server/api/services.h"
#include "server/campaigns/campaigns.h"
#include "server/results/layouts.h"

namespace akin {
namespace {

class LayoutService final : public v1::LayoutService::Service {
 public:
  LayoutService(Gate& gate, Datasets& datasets, Results& results, Campaigns& campaigns)
      : gate_(gate), layouts_(datasets, results), campaigns_(campaigns) {}

  grpc::Status StreamLayout(grpc::ServerContext* context, const v1::StreamLayoutRequest* request,
                            grpc::ServerWriter<v1::Layout>* writer) override {
    return Serve(gate_, context, request, writer, [&](const Call& call, auto send) -> absl::Status {
      v1::StreamLayoutRequest resolved = *request;
      if (request->source().starts_with("campaigns/")) {
        v1::GetClusteringRequest clustering;
        clustering.set_campaign(request->source());
        ASSIGN_OR_RETURN(const v1::Result result, campaigns_.GetClustering(call, clustering));
        resolved.set_source(result.name());
      }
      return layouts_.Stream(call, resolved, send);
    });
  }

 private:
  Gate& gate_;
  Layouts layouts_;
  Campaigns& campaigns_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLayoutService(Gate& gate, Datasets& datasets, Results& results,
                                                 Campaigns& campaigns) {
  return std::make_unique<LayoutService>(gate, datasets, results, campaigns);
}

}  // namespace akin
