#include "server/results/results.h"

#include <algorithm>

#include "server/common/names.h"
#include "server/common/pages.h"
#include "server/results/stored_parameters.h"

namespace akin {
namespace {

// The result of one step of the sweep of `source`.
absl::StatusOr<std::unique_ptr<ResultDraft>> DraftStep(const FileStore& files, const StoredResult& source, int index,
                                                       Run& run) {
  const v1::Result& summary = source.summary();
  const auto& step = summary.sweep(index);
  ASSIGN_OR_RETURN(const Featurized data, Refeaturize(source, run));
  Findings findings{.clustering = {.clusters = step.clusters(), .objective = step.objective()}};
  ASSIGN_OR_RETURN(findings.clustering.model, LoadModel(source.details().sweep_models(index)));
  ASSIGN_OR_RETURN(findings.clustering.assignments, findings.clustering.model->Place(*data.points, run));
  findings.report.set_source(summary.source());
  findings.report.set_method(summary.method());
  findings.report.add_notes(fmt::format("The sweep of {} at k = {}.", summary.name(), step.clusters()));
  return ResultDraft::Make(files, data, findings, run);
}

}  // namespace

Results::Results(Storage& storage, Datasets& datasets, std::int64_t memory_limit)
    : storage_(storage), datasets_(datasets), heavy_work_(memory_limit), file_predictions_(memory_limit) {
  datasets.OnDeleted([this](std::int64_t) { FreeDeleted().IgnoreError(); });
}

absl::StatusOr<result_store::Record> Results::Find(std::int64_t id) {
  ASSIGN_OR_RETURN(auto record, storage_.database().Read([&](Connection& sql) { return result_store::Find(sql, id); }));
  if (!record) return kResults.NotFound(id);
  return *std::move(record);
}

absl::StatusOr<std::shared_ptr<const StoredResult>> Results::Open(std::string_view name) {
  ASSIGN_OR_RETURN(const std::int64_t id, kResults.Id(name));
  ASSIGN_OR_RETURN(const bool exists,
                   storage_.database().Read([&](Connection& sql) { return result_store::Exists(sql, id); }));
  if (!exists) return kResults.NotFound(id);
  if (std::shared_ptr<const StoredResult> kept = recent_.Find(id)) return kept;
  ASSIGN_OR_RETURN(const result_store::Record record, Find(id));
  auto result = StoredResult::Open(storage_.files(), datasets_, record);
  if (!result.ok()) {
    RETURN_IF_ERROR(Find(id).status());  // A file that went with its result is not damaged.
    return result;
  }
  recent_.Keep(id, *result);
  return result;
}

absl::StatusOr<std::shared_ptr<const StoredResult>> Results::OpenByKey(std::string_view key) {
  ASSIGN_OR_RETURN(const std::int64_t id,
                   storage_.database().Read([&](Connection& sql) { return result_store::IdOfKey(sql, key); }));
  if (id == 0) return nullptr;
  return Open(kResults.Name(id));
}

absl::StatusOr<std::shared_ptr<const StoredResult>> Results::Store(ResultDraft& draft, result_store::Parents parents,
                                                                   std::string_view key) {
  constexpr int kKeptClusterings = 8;
  std::int64_t id = 0;
  ASSIGN_OR_RETURN(const bool trimmed, storage_.database().Write([&](Connection& sql) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(id, draft.Insert(sql, parents, key));
    return result_store::TrimCurrent(sql, parents.current_of, kKeptClusterings);
  }));
  draft.Keep();
  if (trimmed) RETURN_IF_ERROR(FreeDeleted());
  return Open(kResults.Name(id));
}

absl::StatusOr<Featurized> Results::Featurize(std::shared_ptr<const StoredTable> table,
                                              const v1::FeatureOptions& options, std::uint64_t seed, Run& run) {
  return akin::Featurize(datasets_, std::move(table), options, seed, run, opener());
}

absl::Status Results::FreeDeleted() {
  RETURN_IF_ERROR(storage_.database().Read([&](Connection& sql) {
    recent_.ForgetIf([&](std::int64_t id) { return !result_store::Exists(sql, id).value_or(false); });
    return absl::OkStatus();
  }));
  return storage_.RemoveUnownedFiles();
}

absl::StatusOr<v1::Result> Results::Get(const v1::GetResultRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kResults.Id(request.name()));
  ASSIGN_OR_RETURN(const result_store::Record record, Find(id));
  return ResultOf(record);
}

absl::StatusOr<v1::ListResultsResponse> Results::List(const v1::ListResultsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, Page::Of("results", request.page_token(), request.page_size(), 100, 100));
  ASSIGN_OR_RETURN(const auto records, storage_.database().Read([&](Connection& sql) {
    return result_store::ListAfter(sql, page.position(), page.size() + 1);
  }));
  const auto brief = [](const result_store::Record& record) -> absl::StatusOr<v1::Result> {
    ASSIGN_OR_RETURN(v1::Result result, ResultOf(record));
    result.clear_clusters();
    result.clear_epochs();
    if (result.has_agreement()) result.mutable_agreement()->clear_classes();
    return result;
  };
  v1::ListResultsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_next_page_token(), page.FillById(records, brief, *response.mutable_results()));
  return response;
}

absl::Status Results::Delete(const v1::DeleteResultRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kResults.Id(request.name()));
  ASSIGN_OR_RETURN(const result_store::Record record, Find(id));
  RETURN_IF_ERROR(storage_.database().Write([&](Connection& sql) -> absl::Status {
    ASSIGN_OR_RETURN(const bool own, result_store::IsOwnResultOfJob(sql, id));
    if (!own) return result_store::Delete(sql, id).status();
    return absl::FailedPreconditionError(fmt::format("{} is the result of {}. Delete that job, and both go.",
                                                     kResults.Name(id), kJobs.Name(record.parents.job)));
  }));
  return FreeDeleted();
}

absl::StatusOr<v1::Result> Results::Derive(const Call& call, const v1::DeriveResultRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> source, Open(request.name()));
  const v1::Result& summary = source->summary();
  const auto& sweep = summary.sweep();
  const auto step =
      std::find_if(sweep.begin(), sweep.end(), [&](const auto& one) { return one.clusters() == request.clusters(); });
  if (sweep.empty()) {
    return absl::InvalidArgumentError(
        "This result has no solutions for other k. Use a method that sweeps, such as --method global-kmeans.");
  }
  if (step == sweep.end() || step - sweep.begin() >= source->details().sweep_models_size()) {
    return absl::InvalidArgumentError(fmt::format("{} has no solution for k = {}. Its sweep lists those that it has.",
                                                  summary.name(), request.clusters()));
  }
  if (step->clusters() == summary.cluster_count()) return summary;
  const std::string key = fmt::format("{} at k = {}", summary.name(), request.clusters());
  ASSIGN_OR_RETURN(std::shared_ptr<const StoredResult> derived, OpenByKey(key));
  if (derived != nullptr) return derived->summary();

  const auto place = [&](Run& run) {
    return DraftStep(storage_.files(), *source, static_cast<int>(step - sweep.begin()), run);
  };
  ASSIGN_OR_RETURN(const std::unique_ptr<ResultDraft> draft, heavy_work_.Do(call.AsRun(), place));
  ASSIGN_OR_RETURN(derived, Store(*draft, source->parents(), key));
  return derived->summary();
}

absl::StatusOr<v1::ListClustersResponse> Results::ListClusters(const v1::ListClustersRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  ASSIGN_OR_RETURN(const Page page,
                   Page::Of(request.parent() + "/clusters", request.page_token(), request.page_size(), 1000));
  const stored::ResultDetails& details = result->details();
  v1::ListClustersResponse response;
  if (page.position() == 0) *response.mutable_center_columns() = details.center_columns();
  response.set_next_page_token(page.FillByIndex(
      details.clusters_size(), [&](std::int64_t index) { return details.clusters(static_cast<int>(index)); },
      *response.mutable_clusters()));
  return response;
}

absl::StatusOr<v1::ListFeatureWeightsResponse> Results::ListFeatureWeights(
    const v1::ListFeatureWeightsRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  ASSIGN_OR_RETURN(const Page page,
                   Page::Of(request.parent() + "/features", request.page_token(), request.page_size(), 1000));
  const auto& weights = result->details().feature_weights();
  v1::ListFeatureWeightsResponse response;
  response.set_next_page_token(page.FillByIndex(
      weights.size(), [&](std::int64_t index) { return weights[static_cast<int>(index)]; },
      *response.mutable_features()));
  return response;
}

}  // namespace akin
