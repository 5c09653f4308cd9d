#include "akin/v1/campaign.grpc.pb.h"
#include "server/api/reply_stream.h"
#include "server/api/services.h"
#include "server/campaigns/campaigns.h"

namespace akin {
namespace {

class CampaignService final : public v1::CampaignService::WithCallbackMethod_Annotate<v1::CampaignService::Service> {
 public:
  CampaignService(Gate& gate, Campaigns& campaigns, TaskQueue& workers)
      : gate_(gate), campaigns_(campaigns), workers_(workers) {}

  grpc::Status CreateCampaign(grpc::ServerContext* context, const v1::CreateCampaignRequest* request,
                              v1::Campaign* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return campaigns_.Create(call, *request); });
  }

  grpc::Status GetCampaign(grpc::ServerContext* context, const v1::GetCampaignRequest* request,
                           v1::Campaign* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.Get(*request); });
  }

  grpc::Status ListCampaigns(grpc::ServerContext* context, const v1::ListCampaignsRequest* request,
                             v1::ListCampaignsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.List(*request); });
  }

  grpc::Status UpdateCampaign(grpc::ServerContext* context, const v1::UpdateCampaignRequest* request,
                              v1::Campaign* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.Update(*request); });
  }

  grpc::Status DeleteCampaign(grpc::ServerContext* context, const v1::DeleteCampaignRequest* request,
                              google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.Delete(*request); });
  }

  grpc::Status ListStrategies(grpc::ServerContext* context, const v1::ListStrategiesRequest* request,
                              v1::ListStrategiesResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ListStrategies(*request); });
  }

  grpc::Status NextQuestions(grpc::ServerContext* context, const v1::NextQuestionsRequest* request,
                             v1::QuestionBatch* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.NextQuestions(*request); });
  }

  grpc::Status ReleaseQuestions(grpc::ServerContext* context, const v1::ReleaseQuestionsRequest* request,
                                google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ReleaseQuestions(*request); });
  }

  grpc::Status SubmitAnswers(grpc::ServerContext* context, const v1::SubmitAnswersRequest* request,
                             v1::SubmitAnswersResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.SubmitAnswers(*request); });
  }

  grpc::ServerBidiReactor<v1::SubmitAnswersRequest, v1::SubmitAnswersResponse>* Annotate(
      grpc::CallbackServerContext* context) override {
    return new ReplyStream<v1::SubmitAnswersRequest, v1::SubmitAnswersResponse>(
        gate_, context, workers_,
        [this](const Call&, const v1::SubmitAnswersRequest& request) { return campaigns_.SubmitAnswers(request); });
  }

  grpc::Status UndoAnswer(grpc::ServerContext* context, const v1::UndoAnswerRequest* request,
                          v1::Constraint* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.UndoAnswer(*request); });
  }

  grpc::Status ChangeConstraint(grpc::ServerContext* context, const v1::ChangeConstraintRequest* request,
                                v1::Constraint* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ChangeConstraint(*request); });
  }

  grpc::Status ImportConstraints(grpc::ServerContext* context, const v1::ImportConstraintsRequest* request,
                                 v1::ImportConstraintsResponse* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call&) { return campaigns_.ImportConstraints(*request); });
  }

  grpc::Status ListConstraints(grpc::ServerContext* context, const v1::ListConstraintsRequest* request,
                               v1::ListConstraintsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ListConstraints(*request); });
  }

  grpc::Status ExportConstraints(grpc::ServerContext* context, const v1::ExportConstraintsRequest* request,
                                 grpc::ServerWriter<v1::ExportChunk>* writer) override {
    return Serve(gate_, context, request, writer,
                 [&](const Call& call, auto send) { return campaigns_.ExportConstraints(call, *request, send); });
  }

  grpc::Status ListConflicts(grpc::ServerContext* context, const v1::ListConflictsRequest* request,
                             v1::ListConflictsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ListConflicts(*request); });
  }

  grpc::Status ListNeighborhoods(grpc::ServerContext* context, const v1::ListNeighborhoodsRequest* request,
                                 v1::ListNeighborhoodsResponse* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call&) { return campaigns_.ListNeighborhoods(*request); });
  }

  grpc::Status ListAnnotators(grpc::ServerContext* context, const v1::ListAnnotatorsRequest* request,
                              v1::ListAnnotatorsResponse* response) override {
    return Serve(gate_, context, request, response, [&](const Call&) { return campaigns_.ListAnnotators(*request); });
  }

  grpc::Status GetClustering(grpc::ServerContext* context, const v1::GetClusteringRequest* request,
                             v1::Result* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return campaigns_.GetClustering(call, *request); });
  }

  grpc::Status SnapshotCampaign(grpc::ServerContext* context, const v1::SnapshotCampaignRequest* request,
                                v1::Result* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return campaigns_.Snapshot(call, *request); });
  }

  grpc::Status NameCluster(grpc::ServerContext* context, const v1::NameClusterRequest* request,
                           v1::Result* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return campaigns_.NameCluster(call, *request); });
  }

  grpc::Status MergeClusters(grpc::ServerContext* context, const v1::MergeClustersRequest* request,
                             v1::Result* response) override {
    return Serve(gate_, context, request, response,
                 [&](const Call& call) { return campaigns_.MergeClusters(call, *request); });
  }

 private:
  Gate& gate_;
  Campaigns& campaigns_;
  TaskQueue& workers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCampaignService(Gate& gate, Campaigns& campaigns, TaskQueue& workers) {
  return std::make_unique<CampaignService>(gate, campaigns, workers);
}

}  // namespace akin
