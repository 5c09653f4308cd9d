#include "server/results/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/common/names.h"
#include "server/common/pages.h"
#include "server/common/timestamps.h"
#include "server/engine/metrics/agreement.h"
#include "server/engine/metrics/compactness.h"
#include "server/engine/metrics/description.h"
#include "server/engine/metrics/silhouette.h"
#include "server/results/codes.h"
#include "server/results/stored_parameters.h"

namespace akin {
namespace {

v1::PrecisionRecall ToMessage(const PrecisionRecall& scores) {
  v1::PrecisionRecall message;
  message.set_precision(scores.precision);
  message.set_recall(scores.recall);
  message.set_f(scores.f);
  return message;
}

v1::Trait ToMessage(const Trait& trait) {
  v1::Trait message;
  message.set_column(trait.column);
  message.set_term(trait.term);
  message.set_value(trait.value);
  message.set_overall(trait.overall);
  message.set_strength(trait.strength);
  message.set_phrase(trait.phrase);
  return message;
}

v1::Agreement AgreementWith(const Classes& classes, const Labels& labels) {
  constexpr size_t kMaxClasses = 1000;
  Agreement agreement = MeasureAgreement(classes.codes, labels);
  v1::Agreement message;
  message.set_row_count(agreement.rows);
  message.set_accuracy(agreement.accuracy);
  message.set_nmi(agreement.nmi);
  message.set_ari(agreement.ari);
  *message.mutable_by_class() = ToMessage(agreement.by_class);
  *message.mutable_by_pair() = ToMessage(agreement.by_pair);
  std::ranges::stable_sort(agreement.classes, std::greater(), &ClassAgreement::rows);
  agreement.classes.resize(std::min(agreement.classes.size(), kMaxClasses));
  for (const ClassAgreement& one : agreement.classes) {
    v1::ClassAgreement& out = *message.add_classes();
    out.set_label(fmt::format("{:.200}", classes.names[one.label]));
    out.set_row_count(one.rows);
    if (one.cluster >= 0) out.set_cluster(one.cluster);
    *out.mutable_scores() = ToMessage(one.scores);
  }
  return message;
}

// Fills in the metrics of `result`, and the clusters and silhouettes of `details`.
absl::Status MeasureClusters(const Featurized& data, const Findings& findings, v1::Result& result,
                             stored::ResultDetails& details, Run& run) {
  const Labels& labels = findings.clustering.assignments.labels;
  const int clusters = findings.clustering.clusters;
  ASSIGN_OR_RETURN(const Compactness compactness, findings.compactness
                                                      ? *findings.compactness
                                                      : MeasureCompactness(*data.points, labels, clusters, run));
  ASSIGN_OR_RETURN(const Silhouette silhouette, MeasureSilhouette(*data.points, labels, clusters, {}, run));
  ASSIGN_OR_RETURN(const Description description,
                   DescribeClusters(*data.table, TellingColumns(*data.table), labels, clusters, ToEngine(data.options),
                                    run, kTraits, findings.number_sums ? &*findings.number_sums : nullptr));
  v1::Metrics& metrics = *result.mutable_metrics();
  metrics.set_objective(findings.clustering.objective != 0 ? findings.clustering.objective : compactness.objective);
  metrics.set_davies_bouldin(compactness.davies_bouldin);
  metrics.set_silhouette(silhouette.mean);
  metrics.set_silhouette_sampled(silhouette.sampled);
  for (const RowSilhouette& row : silhouette.by_row) {
    details.add_silhouette_rows(row.row);
    details.add_silhouettes(row.value);
  }
  details.mutable_center_columns()->Add(description.center_names.begin(), description.center_names.end());
  for (int id = 0; id < clusters; ++id) {
    if (compactness.sizes[id] == 0) continue;
    v1::Cluster& cluster = *details.add_clusters();
    cluster.set_id(id);
    if (findings.cluster_names.contains(id)) cluster.set_display_name(findings.cluster_names.at(id));
    cluster.set_size(compactness.sizes[id]);
    cluster.mutable_typical_rows()->Add(compactness.typical_rows[id].begin(), compactness.typical_rows[id].end());
    for (const Trait& trait : description.clusters[id].traits) *cluster.add_traits() = ToMessage(trait);
    cluster.set_silhouette(silhouette.by_cluster[id]);
    for (Eigen::Index column = 0; column < description.centers.cols(); ++column) {
      cluster.add_center(description.centers(id, column));
    }
  }
  return absl::OkStatus();
}

void SummarizeClusters(const stored::ResultDetails& details, v1::Result& result) {
  result.set_cluster_count(details.clusters_size());
  size_t bytes = 0;
  for (v1::Cluster cluster : details.clusters()) {
    cluster.clear_center();
    bytes += cluster.ByteSizeLong();
    if (bytes > kMaxPageBytes) break;
    *result.add_clusters() = std::move(cluster);
  }
}

void AddFeatureWeights(const std::vector<v1::FeatureWeight>& weights, v1::Result& result,
                       stored::ResultDetails& details) {
  constexpr size_t kHeaviest = 20;
  details.mutable_feature_weights()->Add(weights.begin(), weights.end());
  std::vector<const v1::FeatureWeight*> order(details.feature_weights().pointer_begin(),
                                              details.feature_weights().pointer_end());
  std::ranges::stable_sort(order, std::greater(), &v1::FeatureWeight::share);
  order.resize(std::min(order.size(), kHeaviest));
  for (const v1::FeatureWeight* weight : order) {
    v1::FeatureWeight& brief = *result.add_heaviest_features();
    brief.set_feature(weight->feature());
    brief.set_share(weight->share());
  }
}

template <typename Value>
std::string_view BytesOfVector(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

absl::StatusOr<std::string> WriteResultFile(const FileStore& files, const Assignments& assignments,
                                            const stored::ResultDetails& details) {
  std::string serialized;
  if (!details.SerializeToString(&serialized)) {
    return absl::ResourceExhaustedError("The model is larger than 2 GiB. Choose a smaller k, or pass --components.");
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<FileWriter> file, files.Create());
  RETURN_IF_ERROR(file->Append(BytesOfVector(assignments.labels)));
  RETURN_IF_ERROR(file->Append(BytesOfVector(assignments.confidence)));
  RETURN_IF_ERROR(file->Append(serialized));
  return file->Commit();
}

}  // namespace

// An embedding's numbers tell people nothing, so what annotators read stands in for it.
std::vector<int> TellingColumns(const StoredTable& table) {
  std::vector<int> columns = table.feature_columns();
  const auto type_of = [&](int column) { return table.columns()[column].type; };
  if (std::ranges::find(columns, ColumnType::kEmbedding, type_of) == columns.end()) return columns;
  for (const int column : table.shown_columns()) {
    const bool wordy = type_of(column) == ColumnType::kText || type_of(column) == ColumnType::kCategory;
    if (wordy && table.dataset().columns(column).role() == v1::COLUMN_ROLE_IGNORED) columns.push_back(column);
  }
  return columns;
}

absl::StatusOr<std::unique_ptr<ResultDraft>> ResultDraft::Make(const FileStore& files, const Featurized& data,
                                                               const Findings& findings, Run& run) {
  const Clustering& clustering = findings.clustering;
  const StoredTable& table = *data.table;
  if (std::ssize(clustering.assignments.labels) != table.rows() ||
      std::ssize(clustering.assignments.confidence) != table.rows()) {
    return absl::InternalError("The method did not assign every row.");
  }
  RETURN_IF_ERROR(run.Checkpoint("describing the clusters", 0, 1));
  v1::Result result = findings.report;
  result.set_dataset(table.dataset().name());
  result.set_dataset_revision(table.dataset().revision());
  result.set_row_count(table.rows());
  result.set_dimensions(data.points->columns());
  result.set_iterations(clustering.iterations);
  *result.mutable_treatments() = Treatments(data);
  *result.mutable_create_time() = Now();
  if (const std::optional<int> label = table.label_column()) {
    *result.mutable_agreement() = AgreementWith(table.ReadClasses(*label), clustering.assignments.labels);
  }

  stored::ResultDetails details;
  Run quiet = run.Quiet();
  RETURN_IF_ERROR(MeasureClusters(data, findings, result, details, quiet));
  SummarizeClusters(details, result);
  AddFeatureWeights(findings.feature_weights, result, details);
  if (const auto coder = CoderOf(clustering.model, result, details)) result.set_code_size(coder->code_size());
  *details.mutable_feature_options() = data.options;
  *details.mutable_features() = ToStored(data.features->Save());
  *details.mutable_model() = ToStored(clustering.model->Save());
  for (const auto& model : findings.sweep_models) *details.add_sweep_models() = ToStored(model->Save());
  ASSIGN_OR_RETURN(std::string file, WriteResultFile(files, clustering.assignments, details));
  return std::make_unique<ResultDraft>(files, std::move(file), std::move(result));
}

ResultDraft::~ResultDraft() {
  if (!kept_) files_.Remove(file_);
}

absl::StatusOr<std::int64_t> ResultDraft::Insert(Connection& sql, result_store::Parents parents, std::string_view key) {
  ASSIGN_OR_RETURN(const std::int64_t existing, result_store::IdOfKey(sql, key));
  if (existing != 0) return existing;
  ASSIGN_OR_RETURN(const std::int64_t dataset, kDatasets.Id(result_.dataset()));
  inserted_ = true;
  auto id = result_store::Insert(sql, dataset, key, {0, parents, file_, result_.SerializeAsString()});
  if (absl::IsFailedPrecondition(id.status())) return absl::NotFoundError("What was being clustered has been deleted.");
  return id;
}

}  // namespace akin
