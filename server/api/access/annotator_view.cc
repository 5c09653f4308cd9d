#include "server/api/access/annotator_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "akin/v1/campaign.pb.h"
#include "proto/status/macros.h"

namespace akin {
namespace {

template <typename Type>
Type* As(google::protobuf::Message& message) {
  return google::protobuf::DynamicCastToGenerated<Type>(&message);
}

bool HidesIds(const v1::Dataset& dataset) {
  return std::ranges::any_of(dataset.columns(), [](const v1::Column& column) {
    return column.role() == v1::COLUMN_ROLE_ID && !column.shown();
  });
}

class ShownColumns {
 public:
  explicit ShownColumns(const v1::Dataset& dataset) {
    for (const v1::Column& column : dataset.columns()) shown_[column.name()] = column.shown();
  }

  bool Has(std::string_view name) const { return shown_.contains(name) && shown_.at(name); }

  // Whether the trait is of a shown column, or of a part of one, such as "pixels[12]".
  bool Has(const v1::Trait& trait) const {
    const std::string_view name = trait.column();
    const std::string_view whole = name.substr(0, name.rfind('['));
    // Its name may fit two columns.
    const bool may_be_hidden = (shown_.contains(name) && !Has(name)) || (shown_.contains(whole) && !Has(whole));
    return !may_be_hidden && (Has(name) || Has(whole));
  }

 private:
  std::map<std::string_view, bool> shown_;
};

template <typename Item, typename Wanted>
void KeepOnly(google::protobuf::RepeatedPtrField<Item>& items, const Wanted& wanted) {
  items.erase(std::remove_if(items.begin(), items.end(), std::not_fn(wanted)), items.end());
}

void HideOthersNames(const std::string& own, v1::ListConflictsResponse& response) {
  const auto hide = [&](v1::Constraint& constraint) {
    if (constraint.annotator() != own) constraint.clear_annotator();
  };
  for (v1::Conflict& conflict : *response.mutable_conflicts()) {
    hide(*conflict.mutable_overruled());
    std::ranges::for_each(*conflict.mutable_chain(), hide);
  }
}

}  // namespace

absl::Status AnnotatorView::Admit(Rule::Subject subject, google::protobuf::Message& request) {
  if (subject == Rule::kNothing) return absl::OkStatus();
  const std::string name = request.GetReflection()->GetString(request, request.GetDescriptor()->FindFieldByNumber(1));
  ASSIGN_OR_RETURN(const bool reached, Reaches(subject, name));
  if (!reached) {
    return absl::PermissionDeniedError(
        fmt::format(R"(This annotator's token does not reach "{:.80}". Ask for one that does.)", name));
  }
  RETURN_IF_ERROR(SpeakAsSelf(request));
  if (const auto* change = As<v1::ChangeConstraintRequest>(request)) return AdmitChange(*change);
  if (const auto* file = As<v1::ExportResultRequest>(request)) return AdmitExport(*file);
  if (auto* rows = As<v1::ListRowsRequest>(request)) return AdmitRows(*rows);
  return absl::OkStatus();
}

bool AnnotatorView::IsGranted(const std::string& campaign) const {
  return std::ranges::count(token_.campaigns(), campaign) > 0;
}

absl::StatusOr<bool> AnnotatorView::Reaches(Rule::Subject subject, const std::string& name) {
  if (subject == Rule::kOwnDataset) {
    dataset_name_ = name;
    return std::ranges::any_of(token_.campaigns(), [&](const std::string& campaign) {
      const absl::StatusOr<std::string> dataset = catalog_.dataset_of_campaign(campaign);
      return dataset.ok() && *dataset == name;
    });
  }
  if (!name.starts_with("results/")) return subject != Rule::kOwnResult && IsGranted(name);
  if (subject == Rule::kOwnCampaign) return false;
  ASSIGN_OR_RETURN(const v1::Result result, catalog_.result(name));
  dataset_name_ = result.dataset();
  return IsGranted(result.source());
}

absl::Status AnnotatorView::SpeakAsSelf(google::protobuf::Message& request) const {
  const google::protobuf::FieldDescriptor* field = request.GetDescriptor()->FindFieldByName("annotator");
  if (field == nullptr) return absl::OkStatus();
  const std::string named = request.GetReflection()->GetString(request, field);
  if (!named.empty() && named != token_.annotator()) {
    return absl::PermissionDeniedError(fmt::format(
        R"(This token is for the annotator "{}", not "{:.80}". Leave the annotator out.)", token_.annotator(), named));
  }
  request.GetReflection()->SetString(&request, field, token_.annotator());
  return absl::OkStatus();
}

absl::Status AnnotatorView::AdmitChange(const v1::ChangeConstraintRequest& request) const {
  ASSIGN_OR_RETURN(const v1::Constraint old, catalog_.constraint(request.campaign(), request.constraint_id()));
  if (old.annotator() == token_.annotator() && old.source() == v1::Constraint::SOURCE_ANSWER) return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("Constraint {} is not one of your answers. Answer its pair yourself.", old.id()));
}

absl::Status AnnotatorView::AdmitRows(v1::ListRowsRequest& request) {
  ASSIGN_OR_RETURN(const v1::Dataset* dataset, Dataset());
  const ShownColumns shown(*dataset);
  for (const std::string& column : request.columns()) {
    if (shown.Has(column)) continue;
    return absl::PermissionDeniedError(
        fmt::format(R"(Annotators see no column "{:.80}". Name none, to get those that they see.)", column));
  }
  if (!request.columns().empty()) return absl::OkStatus();
  for (const v1::Column& column : dataset->columns()) {
    if (column.shown()) request.add_columns(column.name());
  }
  return absl::OkStatus();
}

absl::Status AnnotatorView::AdmitExport(const v1::ExportResultRequest& request) {
  ASSIGN_OR_RETURN(const v1::Dataset* dataset, Dataset());
  v1::ExportResultRequest extras = request;
  extras.clear_name();
  extras.clear_format();
  extras.clear_silhouettes();
  if (extras.ByteSizeLong() > 0) {
    return absl::PermissionDeniedError("An annotator may export only rows' clusters and silhouettes. Ask for no more.");
  }
  if (!HidesIds(*dataset)) return absl::OkStatus();
  return absl::PermissionDeniedError("An export holds the rows' ids, which are hidden from annotators.");
}

absl::Status AnnotatorView::Screen(google::protobuf::Message& response) {
  if (auto* result = As<v1::Result>(response)) return ScreenResult(*result);
  if (auto* rows = As<v1::ListRowsResponse>(response)) return ScreenRows(*rows);
  if (auto* assignments = As<v1::Assignments>(response)) return ScreenAssignments(*assignments);
  if (auto* page = As<v1::ListAssignmentsResponse>(response)) return ScreenAssignments(*page->mutable_assignments());
  if (auto* page = As<v1::ListClustersResponse>(response)) {
    page->clear_center_columns();
    return ScreenClusters(*page->mutable_clusters());
  }
  if (auto* page = As<v1::ListConflictsResponse>(response)) HideOthersNames(token_.annotator(), *page);
  if (auto* campaign = As<v1::Campaign>(response)) {
    campaign->clear_treatments();
    campaign->clear_features();
  }
  return absl::OkStatus();
}

// This and ScreenAssignments copy what may be seen, so that a field that is added later stays hidden.
absl::Status AnnotatorView::ScreenResult(v1::Result& result) {
  dataset_name_ = result.dataset();
  const v1::Result whole = std::exchange(result, {});
  result.set_name(whole.name());
  result.set_dataset(whole.dataset());
  result.set_dataset_revision(whole.dataset_revision());
  result.set_source(whole.source());
  result.set_method(whole.method());
  result.set_row_count(whole.row_count());
  result.set_cluster_count(whole.cluster_count());
  result.set_dimensions(whole.dimensions());
  *result.mutable_clusters() = whole.clusters();
  *result.mutable_metrics() = whole.metrics();
  *result.mutable_create_time() = whole.create_time();
  return ScreenClusters(*result.mutable_clusters());
}

absl::Status AnnotatorView::ScreenClusters(google::protobuf::RepeatedPtrField<v1::Cluster>& clusters) {
  ASSIGN_OR_RETURN(const v1::Dataset* dataset, Dataset());
  const ShownColumns shown(*dataset);
  for (v1::Cluster& cluster : clusters) {
    cluster.clear_center();
    KeepOnly(*cluster.mutable_traits(), [&](const v1::Trait& trait) { return shown.Has(trait); });
  }
  return absl::OkStatus();
}

absl::Status AnnotatorView::ScreenAssignments(v1::Assignments& assignments) {
  ASSIGN_OR_RETURN(const v1::Dataset* dataset, Dataset());
  v1::Assignments whole = std::exchange(assignments, {});
  assignments.set_first_row(whole.first_row());
  assignments.mutable_clusters()->Swap(whole.mutable_clusters());
  assignments.mutable_confidences()->Swap(whole.mutable_confidences());
  assignments.mutable_silhouettes()->Swap(whole.mutable_silhouettes());
  if (!HidesIds(*dataset)) assignments.mutable_ids()->Swap(whole.mutable_ids());
  return absl::OkStatus();
}

absl::Status AnnotatorView::ScreenRows(v1::ListRowsResponse& response) {
  ASSIGN_OR_RETURN(const v1::Dataset* dataset, Dataset());
  const bool hides_ids = HidesIds(*dataset);
  // Then the request named no columns, which means all.
  const bool hides_all = std::ranges::none_of(dataset->columns(), &v1::Column::shown);
  for (v1::Row& row : *response.mutable_rows()) {
    if (hides_ids) row.clear_id();
    if (hides_all) row.clear_cells();
  }
  return absl::OkStatus();
}

absl::StatusOr<const v1::Dataset*> AnnotatorView::Dataset() {
  if (!dataset_ || dataset_->name() != dataset_name_) {
    ASSIGN_OR_RETURN(dataset_, catalog_.dataset(dataset_name_));
  }
  return &*dataset_;
}

}  // namespace akin
