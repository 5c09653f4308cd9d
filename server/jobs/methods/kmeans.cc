#include "server/jobs/methods/kmeans.h"

#include <fmt/core.h>

#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/minkowski.h"
#include "server/engine/kmeans/partial_merge.h"
#include "server/engine/kmeans/search.h"
#include "server/jobs/methods/sweeps.h"

namespace akin {
namespace {

// The rows of another dataset, as points among those of the input.
absl::StatusOr<Matrix> ReadCenters(const MethodInput& input, std::string_view dataset) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table, input.datasets.Open(dataset));
  if (input.clusters > 0 && table->rows() != input.clusters) {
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

absl::StatusOr<Findings> RunKMeans(const MethodInput& input, const v1::KMeansOptions& options, Run& run) {
  KMeansOptions kmeans{.seed = input.seed, .weights = input.weights};
  if (options.has_max_iterations()) kmeans.max_iterations = options.max_iterations();
  if (options.has_tolerance()) kmeans.tolerance = options.tolerance();
  if (options.has_restarts()) kmeans.restarts = options.restarts();
  if (!options.initial_centers().empty()) {
    ASSIGN_OR_RETURN(kmeans.initial_centers, ReadCenters(input, options.initial_centers()));
  }
  const auto given = static_cast<int>(kmeans.initial_centers.rows());
  return WithClustersChosen(input, given > 0 ? given : input.clusters, run, [&](int clusters) {
    kmeans.clusters = clusters;
    return KMeans(input.points(), kmeans, run);
  });
}

absl::StatusOr<Findings> RunKMeansSearch(const MethodInput& input, const v1::KMeansSearchOptions& options, Run& run) {
  KMeansSearchOptions search{.seed = input.seed, .weights = input.weights};
  if (options.has_effort()) search.effort = options.effort();
  return WithClustersChosen(input, input.clusters, run, [&](int clusters) {
    search.clusters = clusters;
    return KMeansSearch(input.points(), search, run);
  });
}

absl::StatusOr<Findings> RunPartialMerge(const MethodInput& input, const v1::PartialMergeOptions& options, Run& run) {
  const PartialMergeOptions merge{input.clusters, input.seed, options.chunk_rows(), input.weights};
  Findings findings;
  ASSIGN_OR_RETURN(findings.clustering, PartialMerge(input.points(), merge, run));
  return findings;
}

absl::StatusOr<Findings> RunMinkowski(const MethodInput& input, const v1::MinkowskiOptions& options, Run& run) {
  MinkowskiOptions minkowski{.clusters = input.clusters, .seed = input.seed, .weights = input.weights};
  minkowski.feature_weights.assign(options.feature_weights().begin(), options.feature_weights().end());
  if (options.has_order()) minkowski.order = options.order();
  if (options.has_restarts()) minkowski.restarts = options.restarts();
  if (options.has_max_iterations()) minkowski.max_iterations = options.max_iterations();
  Findings findings;
  ASSIGN_OR_RETURN(findings.clustering, MinkowskiKMeans(input.points(), minkowski, run));
  return findings;
}

}  // namespace akin
