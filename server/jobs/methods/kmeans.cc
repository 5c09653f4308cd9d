#include "server/jobs/methods/kmeans.h"

#include <fmt/core.h>

#include "server/engine/kmeans/kmeans.h"

namespace akin {
namespace {

// The rows of another dataset, as points among those of the input.
absl::StatusOr<Matrix> ReadCenters(const MethodInput& input, std::string_view dataset) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table, input.datasets.Open(dataset));
  if (table->rows() != input.clusters) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but --init has {} rows. Give one for each cluster.", input.clusters, table->rows()));
  }
  Matrix centers(table->rows(), 0);
  for (const int index : table->feature_columns()) {
    const Column& column = table->columns()[index];
    if (column.sparse || (column.type != ColumnType::kNumber && column.type != ColumnType::kEmbedding)) {
      return absl::InvalidArgumentError(
          fmt::format(R"(--init must be a dense matrix of numbers, but its column "{}" is not.)", column.name));
    }
    Matrix values(table->rows(), column.width);
    table->ReadNumbers(index, {0, table->rows()}, values);
    centers.conservativeResize(Eigen::NoChange, centers.cols() + column.width);
    centers.rightCols(column.width) = values;
  }
  return TransformMatrix(*input.data.features, centers);
}

}  // namespace

absl::StatusOr<Findings> RunAuto(const MethodInput& input, const v1::AutoOptions& /*options*/, Run& run) {
  v1::KMeansOptions kmeans;
  kmeans.set_restarts(10);
  ASSIGN_OR_RETURN(Findings findings, RunKMeans(input, kmeans, run));
  findings.report.add_notes("auto ran k-means from 10 starts.");
  return findings;
}

absl::StatusOr<Findings> RunKMeans(const MethodInput& input, const v1::KMeansOptions& options, Run& run) {
  KMeansOptions kmeans{.clusters = input.clusters, .seed = input.seed, .weights = input.weights};
  if (options.has_max_iterations()) kmeans.max_iterations = options.max_iterations();
  if (options.has_tolerance()) kmeans.tolerance = options.tolerance();
  if (options.has_restarts()) kmeans.restarts = options.restarts();
  if (!options.initial_centers().empty()) {
    ASSIGN_OR_RETURN(kmeans.initial_centers, ReadCenters(input, options.initial_centers()));
  }
  Findings findings;
  ASSIGN_OR_RETURN(findings.clustering, KMeans(input.points(), kmeans, run));
  return findings;
}

}  // namespace akin
