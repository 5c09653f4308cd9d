#include "server/results/hubness_report.h"

#include <algorithm>

#include "proto/status/macros.h"
#include "server/results/results.h"

namespace akin {
namespace {

v1::RowGroup DescribeRowGroup(const Hubness& hubness, std::span<const RowIndex> rows, const SilhouetteParts& parts) {
  constexpr size_t kMostListed = 1000;
  v1::RowGroup group;
  group.set_row_count(std::ssize(rows));
  for (const RowIndex row : rows.first(std::min(rows.size(), kMostListed))) {
    group.add_rows(row);
    group.add_occurrences(hubness.occurrences[row]);
  }
  group.set_measured_count(parts.rows);
  group.set_silhouette(parts.silhouette);
  group.set_own_distance(parts.own);
  group.set_nearest_distance(parts.nearest);
  return group;
}

absl::StatusOr<v1::HubnessReport> MeasureAndReport(const Points& points, int neighbors,
                                                   std::span<const std::int32_t> labels, Run& run) {
  ASSIGN_OR_RETURN(const Hubness hubness, MeasureHubness(points, neighbors == 0 ? kUsualHubNeighbors : neighbors, run));
  return MakeHubnessReport(points, hubness, labels, labels.empty() ? 0 : std::ranges::max(labels) + 1, run);
}

}  // namespace

absl::StatusOr<v1::HubnessReport> MakeHubnessReport(const Points& points, const Hubness& hubness,
                                                    std::span<const std::int32_t> labels, int clusters, Run& run) {
  SilhouetteByKind kinds;
  if (clusters > 0) {
    ASSIGN_OR_RETURN(kinds, MeasureSilhouetteByKind(points, hubness, labels, clusters, run));
  }
  v1::HubnessReport report;
  report.set_neighbors(hubness.neighbors);
  report.set_components(hubness.components);
  report.set_skewness(hubness.skewness);
  *report.mutable_hubs() = DescribeRowGroup(hubness, hubness.hubs, kinds.hubs);
  *report.mutable_outliers() = DescribeRowGroup(hubness, hubness.outliers, kinds.outliers);
  *report.mutable_regular() = DescribeRowGroup(hubness, {}, kinds.regular);
  report.mutable_regular()->set_row_count(points.rows() - std::ssize(hubness.hubs) - std::ssize(hubness.outliers));
  return report;
}

absl::StatusOr<v1::HubnessReport> Results::ReportHubness(const Call& call, const v1::MeasureHubnessRequest& request) {
  using Report = absl::StatusOr<v1::HubnessReport>;
  if (request.name().starts_with("results/")) {
    if (request.features().ByteSizeLong() > 0) {
      return absl::InvalidArgumentError("A result keeps the features that it was made with. Name its dataset instead.");
    }
    ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.name()));
    return heavy_work_.Do(call.AsRun(), [&](Run& run) -> Report {
      ASSIGN_OR_RETURN(const Featurized data, Refeaturize(*result, run));
      return MeasureAndReport(*data.points, request.neighbors(), result->labels(), run);
    });
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table, datasets_.Open(request.name()));
  RETURN_IF_ERROR(CheckClusterable(datasets_, *table, request.features(), 0));
  return heavy_work_.Do(call.AsRun(), [&](Run& run) -> Report {
    ASSIGN_OR_RETURN(const Featurized data, Featurize(table, request.features(), 0, run));
    const Labels classes = table->label_column() ? table->ReadClasses(*table->label_column()).codes : Labels();
    return MeasureAndReport(*data.points, request.neighbors(), classes, run);
  });
}

}  // namespace akin
