#include "server/campaigns/campaigns.h"

#include <algorithm>

#include "server/campaigns/answering.h"
#include "server/campaigns/history.h"
#include "server/campaigns/importing.h"
#include "server/campaigns/settings.h"
#include "server/common/names.h"
#include "server/common/pages.h"
#include "server/common/timestamps.h"
#include "server/results/stored_parameters.h"
#include "server/results/text_model.h"

namespace akin {

Campaigns::Campaigns(Storage& storage, Datasets& datasets, Results& results, std::chrono::milliseconds idle_time,
                     std::int64_t memory_limit)
    : storage_(storage),
      datasets_(datasets),
      results_(results),
      clusterings_(storage, results),
      registry_(storage, datasets, idle_time, memory_limit) {}

absl::StatusOr<std::shared_ptr<LiveCampaign>> Campaigns::Open(std::string_view name) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(name));
  return registry_.Load(id);
}

absl::StatusOr<std::shared_ptr<LiveCampaign>> Campaigns::OpenLatest(std::string_view name) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(name));
  return registry_.LoadLatest(id);
}

absl::StatusOr<std::shared_ptr<LiveCampaign>> Campaigns::OpenUnlessSummarized(std::int64_t id) {
  if (std::shared_ptr<LiveCampaign> campaign = registry_.Find(id)) return campaign;
  ASSIGN_OR_RETURN(const campaign_store::Record record, registry_.FindRecord(id));
  if (record.summary_is_current) return nullptr;
  return registry_.Load(id);
}

absl::StatusOr<v1::Campaign> Campaigns::Create(const Call& call, const v1::CreateCampaignRequest& request) {
  RETURN_IF_ERROR(CheckLength("request_id", request.request_id(), kMaxNameBytes));
  const auto earlier = [&](Connection& sql) { return campaign_store::IdOfRequest(sql, request.request_id()); };
  absl::StatusOr<std::int64_t> id = storage_.database().Read(earlier);
  if (id.ok() && *id == 0) id = Prepare(call, request);
  if (absl::IsAlreadyExists(id.status())) id = storage_.database().Read(earlier);  // A repeat overtook this call.
  RETURN_IF_ERROR(id.status());
  return Get(*id);
}

absl::StatusOr<std::int64_t> Campaigns::Prepare(const Call& call, const v1::CreateCampaignRequest& request) {
  ASSIGN_OR_RETURN(v1::Campaign settings, CheckSettings(request.campaign()));
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(settings.dataset()));
  if (table->weight_column()) {
    return absl::InvalidArgumentError(
        "A campaign cannot weigh rows. Upload the data with --ignore in place of --weight.");
  }
  RETURN_IF_ERROR(CheckClusterable(datasets_, *table, settings.features(), settings.clusters()));
  ChooseTextModel(*table, *settings.mutable_features());
  settings.set_initial_row_count(table->rows());
  const auto build = [&](Run& run) -> absl::StatusOr<CampaignModel> {
    ASSIGN_OR_RETURN(Featurized fitted, results_.Featurize(table, settings.features(), settings.seed(), run));
    return CampaignModel::Create(settings, std::move(fitted), run);
  };
  ASSIGN_OR_RETURN(CampaignModel model, registry_.heavy_work().Do(call.AsRun(), build));
  const Featurized data = model.data();
  settings.set_dataset(table->dataset().name());
  if (settings.display_name().empty()) settings.set_display_name(table->dataset().display_name());
  *settings.mutable_treatments() = Treatments(data);
  *settings.mutable_create_time() = Now();
  CampaignState state{std::move(settings), ConstraintLog(), std::move(model)};

  ASSIGN_OR_RETURN(const std::int64_t dataset, kDatasets.Id(table->dataset().name()));
  campaign_store::Record record{.message = state.Describe().SerializeAsString()};
  ASSIGN_OR_RETURN(record.features_file, storage_.files().Write(ToStored(data.features->Save()).SerializeAsString()));
  const absl::StatusOr<std::int64_t> id = storage_.database().Write(
      [&](Connection& sql) { return campaign_store::Insert(sql, dataset, request.request_id(), record); });
  if (!id.ok()) {
    storage_.files().Remove(record.features_file);
    return absl::IsFailedPrecondition(id.status()) ? kDatasets.NotFound(dataset) : id.status();
  }
  state.settings.set_name(kCampaigns.Name(*id));
  registry_.Adopt(*id, std::move(state));
  return *id;
}

absl::StatusOr<v1::Campaign> Campaigns::Get(const v1::GetCampaignRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(request.name()));
  return Get(id);
}

absl::StatusOr<v1::Campaign> Campaigns::Get(std::int64_t id) {
  ASSIGN_OR_RETURN(const auto campaign, OpenUnlessSummarized(id));
  if (campaign != nullptr) return campaign->With(std::mem_fn(&CampaignState::Describe));
  ASSIGN_OR_RETURN(const campaign_store::Record record, registry_.FindRecord(id));
  return CampaignOf(record);
}

absl::StatusOr<v1::ListCampaignsResponse> Campaigns::List(const v1::ListCampaignsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, Page::Of("campaigns", request.page_token(), request.page_size()));
  ASSIGN_OR_RETURN(const auto records, storage_.database().Read([&](Connection& sql) {
    return campaign_store::ListAfter(sql, page.position(), page.size() + 1);
  }));
  v1::ListCampaignsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                   page.FillById(records, CampaignOf, *response.mutable_campaigns()));
  return response;
}

absl::StatusOr<v1::Campaign> Campaigns::Update(const v1::UpdateCampaignRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign().name()));
  RETURN_IF_ERROR(campaign->ChangeSettings([&](v1::Campaign& settings) { return ApplyUpdate(request, settings); }));
  return Get(campaign->id());
}

absl::Status Campaigns::Delete(const v1::DeleteCampaignRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(request.name()));
  RETURN_IF_ERROR(storage_.database().Write([&](Connection& sql) -> absl::Status {
    ASSIGN_OR_RETURN(const std::int64_t entries, campaign_store::CountEntries(sql, id));
    if (entries > 0 && !request.force()) {
      return absl::FailedPreconditionError(
          fmt::format("{} holds answers. Pass --force to delete them with it.", kCampaigns.Name(id)));
    }
    ASSIGN_OR_RETURN(const bool deleted, campaign_store::Delete(sql, id));
    return deleted ? absl::OkStatus() : kCampaigns.NotFound(id);
  }));
  registry_.Forget(id);
  return results_.FreeDeleted();
}

absl::StatusOr<v1::ListStrategiesResponse> Campaigns::ListStrategies(const v1::ListStrategiesRequest& /*request*/) {
  v1::ListStrategiesResponse response;
  for (std::string& name : StrategyNames()) response.add_strategies(std::move(name));
  return response;
}

absl::StatusOr<v1::QuestionBatch> Campaigns::NextQuestions(const v1::NextQuestionsRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign()));
  return campaigns::NextQuestions(*campaign, request);
}

absl::Status Campaigns::ReleaseQuestions(const v1::ReleaseQuestionsRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(request.campaign()));
  const std::shared_ptr<LiveCampaign> campaign = registry_.Find(id);
  if (campaign == nullptr) return registry_.FindRecord(id).status();  // One that is not loaded has no leases.
  campaign->With([&](CampaignState& state) { state.leases.ReleaseAll(request.annotator()); });
  return absl::OkStatus();
}

absl::StatusOr<v1::SubmitAnswersResponse> Campaigns::SubmitAnswers(const v1::SubmitAnswersRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign()));
  const RowIndex rows = campaign->With([](const CampaignState& state) { return state.model.data().table->rows(); });
  const auto names_new_row = [&](const v1::Answer& answer) { return std::max(answer.left(), answer.right()) >= rows; };
  if (std::ranges::any_of(request.answers(), names_new_row)) RETURN_IF_ERROR(OpenLatest(request.campaign()).status());
  return campaigns::SubmitAnswers(*campaign, request);
}

absl::StatusOr<v1::Constraint> Campaigns::UndoAnswer(const v1::UndoAnswerRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign()));
  return campaigns::UndoAnswer(*campaign, request);
}

absl::StatusOr<v1::Constraint> Campaigns::ChangeConstraint(const v1::ChangeConstraintRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign()));
  return campaigns::ChangeConstraint(*campaign, request);
}

absl::StatusOr<v1::ImportConstraintsResponse> Campaigns::ImportConstraints(
    const v1::ImportConstraintsRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, OpenLatest(request.campaign()));
  return campaigns::ImportConstraints(*campaign, storage_.database(), request);
}

absl::StatusOr<v1::ListConstraintsResponse> Campaigns::ListConstraints(const v1::ListConstraintsRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.parent()));
  return campaigns::ListConstraints(*campaign, request);
}

absl::Status Campaigns::ExportConstraints(const Call& call, const v1::ExportConstraintsRequest& request,
                                          Sender<v1::ExportChunk> send) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.campaign()));
  ASSIGN_OR_RETURN(const auto names, clusterings_.ShownNames(call, *campaign));
  return campaigns::ExportConstraints(*campaign, names, request, send);
}

absl::StatusOr<v1::ListConflictsResponse> Campaigns::ListConflicts(const v1::ListConflictsRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.parent()));
  return campaigns::ListConflicts(*campaign, request);
}

absl::StatusOr<v1::ListNeighborhoodsResponse> Campaigns::ListNeighborhoods(
    const v1::ListNeighborhoodsRequest& request) {
  constexpr int kRowsInPage = 100'000;
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(request.parent()));
  ASSIGN_OR_RETURN(const Page page, Page::Of(request.parent() + "/neighborhoods", request.page_token(),
                                             request.page_size(), kRowsInPage, kRowsInPage));
  ASSIGN_OR_RETURN(const auto campaign, OpenUnlessSummarized(id));
  if (campaign != nullptr) RETURN_IF_ERROR(campaign->SaveSummary());
  ASSIGN_OR_RETURN(std::vector<campaign_store::Member> members, storage_.database().Read([&](Connection& sql) {
    return campaign_store::ListMembers(sql, id, page.position(), page.size() + 1);
  }));
  v1::ListNeighborhoodsResponse response;
  if (std::ssize(members) > page.size()) {
    members.pop_back();
    response.set_next_page_token(page.TokenAt(page.position() + page.size()));
  }
  v1::Neighborhood* last = nullptr;
  for (const campaign_store::Member& member : members) {
    if (last == nullptr || last->cluster() != member.cluster) last = response.add_neighborhoods();
    last->set_cluster(member.cluster);
    last->add_rows(member.row);
  }
  return response;
}

absl::StatusOr<v1::ListAnnotatorsResponse> Campaigns::ListAnnotators(const v1::ListAnnotatorsRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, Open(request.parent()));
  return campaigns::ListAnnotators(*campaign, request);
}

absl::StatusOr<v1::Result> Campaigns::GetClustering(const Call& call, const v1::GetClusteringRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, OpenLatest(request.campaign()));
  return clusterings_.Get(call, *campaign);
}

absl::StatusOr<v1::Result> Campaigns::Snapshot(const Call& call, const v1::SnapshotCampaignRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, OpenLatest(request.campaign()));
  return clusterings_.Snapshot(call, *campaign, request);
}

absl::StatusOr<v1::Result> Campaigns::NameCluster(const Call& call, const v1::NameClusterRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, OpenLatest(request.campaign()));
  return clusterings_.Name(call, *campaign, request);
}

absl::StatusOr<v1::Result> Campaigns::MergeClusters(const Call& call, const v1::MergeClustersRequest& request) {
  ASSIGN_OR_RETURN(const auto campaign, OpenLatest(request.campaign()));
  return clusterings_.Merge(call, *campaign, request);
}

absl::StatusOr<std::vector<Answer>> Campaigns::AnswersThatHold(std::string_view name, std::string_view dataset) {
  ASSIGN_OR_RETURN(const auto campaign, Open(name));
  const std::string own = campaign->With([](const CampaignState& state) { return state.settings.dataset(); });
  if (own != dataset) {
    return absl::InvalidArgumentError(fmt::format("{} is on {}, not on {}. Run the job there.", name, own, dataset));
  }
  return campaigns::AnswersThatHold(*campaign);
}

absl::StatusOr<std::string> Campaigns::DatasetOf(std::string_view name) {
  ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(name));
  ASSIGN_OR_RETURN(const campaign_store::Record record, registry_.FindRecord(id));
  ASSIGN_OR_RETURN(const v1::Campaign campaign, CampaignOf(record));
  return campaign.dataset();
}

absl::StatusOr<v1::Constraint> Campaigns::GetConstraint(std::string_view name, std::int64_t id) {
  ASSIGN_OR_RETURN(const auto campaign, Open(name));
  return campaign->With([&](const CampaignState& state) { return state.log.Find(id); });
}

}  // namespace akin
