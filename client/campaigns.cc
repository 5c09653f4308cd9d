#include "client/campaigns.h"

#include <fmt/core.h>

#include "akin/v1/campaign.grpc.pb.h"
#include "client/internal/calls.h"

namespace akin::client {
namespace {

using CampaignStub = v1::CampaignService::Stub;

template <typename Request>
Request ForCampaign(const std::string& name) {
  Request request;
  request.set_campaign(name);
  return request;
}

// Parts of an import that each fit a message, under request ids that follow from the whole's.
std::vector<v1::ImportConstraintsRequest> SplitImport(v1::ImportConstraintsRequest request) {
  constexpr size_t kPartBytes = 3 << 20;
  constexpr size_t kFramingBytes = 4;
  google::protobuf::RepeatedPtrField<v1::Answer> pairs;
  google::protobuf::RepeatedPtrField<v1::LabelledRow> labelled_rows;
  pairs.Swap(request.mutable_pairs());
  labelled_rows.Swap(request.mutable_labelled_rows());

  std::vector<v1::ImportConstraintsRequest> parts = {request};
  size_t bytes = 0;
  const auto part_for = [&](const google::protobuf::Message& entry) -> v1::ImportConstraintsRequest& {
    if (bytes > kPartBytes) {
      const std::string request_id = fmt::format("{}-{}", request.request_id(), parts.size());
      parts.emplace_back(request).set_request_id(request_id);
      bytes = 0;
    }
    bytes += entry.ByteSizeLong() + kFramingBytes;
    return parts.back();
  };
  for (const v1::Answer& pair : pairs) *part_for(pair).add_pairs() = pair;
  for (const v1::LabelledRow& row : labelled_rows) *part_for(row).add_labelled_rows() = row;
  return parts;
}

}  // namespace

v1::Answer MakeAnswer(int64_t left, int64_t right, v1::Verdict verdict) {
  v1::Answer answer;
  answer.set_left(left);
  answer.set_right(right);
  answer.set_verdict(verdict);
  return answer;
}

v1::Answer MakeAnswer(const v1::Question& question, v1::Verdict verdict) {
  return MakeAnswer(question.left().index(), question.right().index(), verdict);
}

absl::StatusOr<v1::QuestionBatch> Annotator::Next(int count) const {
  auto request = ForCampaign<v1::NextQuestionsRequest>(campaign_);
  request.set_annotator(name_);
  request.set_count(count);
  return internal::Call(connection_, &CampaignStub::NextQuestions, request);
}

absl::StatusOr<v1::SubmitAnswersResponse> Annotator::Submit(const std::vector<v1::Answer>& answers,
                                                            int next_count) const {
  return internal::Call(connection_, &CampaignStub::SubmitAnswers, MakeRequest(answers, next_count));
}

absl::StatusOr<v1::Constraint> Annotator::Undo() const {
  auto request = ForCampaign<v1::UndoAnswerRequest>(campaign_);
  request.set_annotator(name_);
  request.set_request_id(NewRequestId());
  return internal::Call(connection_, &CampaignStub::UndoAnswer, request);
}

absl::Status Annotator::Leave() const {
  auto request = ForCampaign<v1::ReleaseQuestionsRequest>(campaign_);
  request.set_annotator(name_);
  return internal::Call(connection_, &CampaignStub::ReleaseQuestions, request).status();
}

Annotator::Stream Annotator::OpenStream() const {
  using Annotation = internal::Conversation<CampaignStub, v1::SubmitAnswersRequest, v1::SubmitAnswersResponse>;
  return [self = *this, stream = std::make_shared<Annotation>(connection_, &CampaignStub::Annotate)](
             const std::vector<v1::Answer>& answers, int next_count) {
    return stream->Exchange(self.MakeRequest(answers, next_count));
  };
}

v1::SubmitAnswersRequest Annotator::MakeRequest(const std::vector<v1::Answer>& answers, int next_count) const {
  auto request = ForCampaign<v1::SubmitAnswersRequest>(campaign_);
  request.set_annotator(name_);
  request.mutable_answers()->Add(answers.begin(), answers.end());
  request.set_next_count(next_count);
  if (!answers.empty()) request.set_request_id(NewRequestId());
  return request;
}

absl::StatusOr<v1::Campaign> Campaigns::Create(const v1::Campaign& campaign, const std::string& request_id) const {
  v1::CreateCampaignRequest request;
  *request.mutable_campaign() = campaign;
  request.set_request_id(internal::OrNewRequestId(request_id));
  return internal::Call(internal::Unhurried(connection_), &CampaignStub::CreateCampaign, request);
}

absl::StatusOr<v1::Campaign> Campaigns::Get(const std::string& name) const {
  return internal::Call(connection_, &CampaignStub::GetCampaign, internal::Named<v1::GetCampaignRequest>(name));
}

absl::StatusOr<std::vector<v1::Campaign>> Campaigns::List() const {
  return internal::ListAll(connection_, &CampaignStub::ListCampaigns, &v1::ListCampaignsResponse::mutable_campaigns);
}

absl::StatusOr<v1::Campaign> Campaigns::Update(const v1::Campaign& values,
                                               const std::vector<std::string>& fields) const {
  v1::UpdateCampaignRequest request;
  *request.mutable_campaign() = values;
  for (const std::string& field : fields) request.mutable_update_mask()->add_paths(field);
  return internal::Call(connection_, &CampaignStub::UpdateCampaign, request);
}

absl::Status Campaigns::Delete(const std::string& name, bool force) const {
  auto request = internal::Named<v1::DeleteCampaignRequest>(name);
  request.set_force(force);
  return internal::CallDelete(connection_, &CampaignStub::DeleteCampaign, request);
}

absl::StatusOr<std::vector<std::string>> Campaigns::Strategies() const {
  ASSIGN_OR_RETURN(const auto response,
                   internal::Call(connection_, &CampaignStub::ListStrategies, v1::ListStrategiesRequest()));
  return std::vector(response.strategies().begin(), response.strategies().end());
}

absl::StatusOr<v1::Result> Campaigns::Clustering(const std::string& name) const {
  return internal::Call(internal::Unhurried(connection_), &CampaignStub::GetClustering,
                        ForCampaign<v1::GetClusteringRequest>(name));
}

absl::StatusOr<v1::Result> Campaigns::Snapshot(const std::string& name) const {
  auto request = ForCampaign<v1::SnapshotCampaignRequest>(name);
  request.set_request_id(NewRequestId());
  return internal::Call(internal::Unhurried(connection_), &CampaignStub::SnapshotCampaign, request);
}

absl::StatusOr<v1::Result> Campaigns::NameCluster(const std::string& name, int cluster,
                                                  const std::string& display_name) const {
  auto request = ForCampaign<v1::NameClusterRequest>(name);
  request.set_cluster(cluster);
  request.set_display_name(display_name);
  return internal::Call(internal::Unhurried(connection_), &CampaignStub::NameCluster, request);
}

absl::StatusOr<v1::Result> Campaigns::MergeClusters(v1::MergeClustersRequest request) const {
  request.set_request_id(internal::OrNewRequestId(request.request_id()));
  return internal::Call(internal::Unhurried(connection_), &CampaignStub::MergeClusters, request);
}

absl::StatusOr<int64_t> Campaigns::Import(v1::ImportConstraintsRequest request) const {
  request.set_request_id(internal::OrNewRequestId(request.request_id()));
  int64_t count = 0;
  for (const v1::ImportConstraintsRequest& part : SplitImport(std::move(request))) {
    ASSIGN_OR_RETURN(const v1::ImportConstraintsResponse response,
                     internal::Call(internal::Unhurried(connection_), &CampaignStub::ImportConstraints, part));
    count += response.constraint_count();
  }
  return count;
}

absl::StatusOr<v1::Constraint> Campaigns::Change(v1::ChangeConstraintRequest request) const {
  request.set_request_id(internal::OrNewRequestId(request.request_id()));
  return internal::Call(connection_, &CampaignStub::ChangeConstraint, request);
}

absl::StatusOr<std::vector<v1::Constraint>> Campaigns::Constraints(const std::string& name) const {
  return internal::ListAll(connection_, &CampaignStub::ListConstraints,
                           &v1::ListConstraintsResponse::mutable_constraints,
                           internal::Under<v1::ListConstraintsRequest>(name));
}

absl::StatusOr<std::string> Campaigns::ExportConstraints(const v1::ExportConstraintsRequest& request) const {
  std::string file;
  RETURN_IF_ERROR(internal::Retries(connection_).Run([&] {
    file.clear();  // The log may have changed since the last try.
    return internal::ReadStream(connection_, &CampaignStub::ExportConstraints, request,
                                [&](const v1::ExportChunk& chunk) {
                                  file += chunk.data();
                                  return absl::OkStatus();
                                });
  }));
  return file;
}

absl::StatusOr<std::vector<v1::Conflict>> Campaigns::Conflicts(const std::string& name) const {
  return internal::ListAll(connection_, &CampaignStub::ListConflicts, &v1::ListConflictsResponse::mutable_conflicts,
                           internal::Under<v1::ListConflictsRequest>(name));
}

absl::StatusOr<std::vector<v1::Neighborhood>> Campaigns::Neighborhoods(const std::string& name) const {
  ASSIGN_OR_RETURN(std::vector<v1::Neighborhood> pieces,
                   internal::ListAll(connection_, &CampaignStub::ListNeighborhoods,
                                     &v1::ListNeighborhoodsResponse::mutable_neighborhoods,
                                     internal::Under<v1::ListNeighborhoodsRequest>(name)));
  std::vector<v1::Neighborhood> whole;
  for (v1::Neighborhood& piece : pieces) {
    if (!whole.empty() && whole.back().cluster() == piece.cluster()) {
      whole.back().MergeFrom(piece);
    } else {
      whole.push_back(std::move(piece));
    }
  }
  return whole;
}

absl::StatusOr<std::vector<v1::Annotator>> Campaigns::Annotators(const std::string& name) const {
  return internal::ListAll(connection_, &CampaignStub::ListAnnotators, &v1::ListAnnotatorsResponse::mutable_annotators,
                           internal::Under<v1::ListAnnotatorsRequest>(name));
}

}  // namespace akin::client
