#include "server/engine/hubness/hubness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/features/pca.h"
#include "server/engine/graph/neighbor_index.h"
#include "server/engine/metrics/silhouette.h"

namespace akin {
namespace {

constexpr int kMostHubNeighbors = 200;
constexpr RowIndex kExactHubRows = 20000;
constexpr int kSearchedComponents = 256;
constexpr RowIndex kMostDensifiedValues = RowIndex{1} << 24;

void FindHubsAndOutliers(const Neighbors& graph, Hubness& found) {
  const std::vector<std::int32_t>& occurrences = found.occurrences;
  const Eigen::ArrayXd excess =
      Eigen::ArrayXi::Map(occurrences.data(), std::ssize(occurrences)).cast<double>() - found.neighbors;
  const double deviation = std::sqrt(excess.square().mean());
  if (deviation == 0) return;
  found.skewness = (excess / deviation).cube().mean();

  std::vector<RowIndex> rows(occurrences.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](RowIndex row) {
    return std::tuple(-occurrences[row], graph.distances(row, found.neighbors - 1), row);
  });
  const auto hubs = (excess > 2 * deviation).count();
  found.hubs.assign(rows.begin(), rows.begin() + hubs);
  found.outliers.assign(rows.rbegin(), rows.rbegin() + hubs);
}

}  // namespace

absl::StatusOr<FloatMatrix> SearchableRows(const Points& points, Run& run) {
  FloatMatrix rows;
  if (points.sparse() && points.columns() > kSearchedComponents &&
      points.rows() * points.columns() > kMostDensifiedValues) {
    ASSIGN_OR_RETURN(const Pca pca, FitPca(points, {.components = kSearchedComponents}, run));
    ASSIGN_OR_RETURN(rows, Project(points, pca, run));
  } else {
    rows.resize(points.rows(), points.columns());
    ForEachBlock(points.rows(), [&](RowRange block) {
      FloatMatrix scratch;
      if (!run.stopped()) rows.middleRows(block.first, block.count) = points.ReadFloats(block, scratch);
    });
    RETURN_IF_ERROR(run.Check());
  }
  // A power of two changes no neighbor, and keeps squared distances within the range of a float.
  const float largest = rows.cwiseAbs().maxCoeff();
  if (!std::isfinite(largest)) return absl::InvalidArgumentError("The values are too large. Scale them first.");
  if (std::isnormal(largest)) rows *= std::ldexp(1.0F, -std::ilogb(largest));
  return rows;
}

absl::StatusOr<Hubness> MeasureHubness(const FloatMatrix& rows, int neighbors, Run& run) {
  if (neighbors < 1 || neighbors > kMostHubNeighbors) {
    return absl::InvalidArgumentError(
        fmt::format("The number of neighbors must be from 1 to {}, not {}.", kMostHubNeighbors, neighbors));
  }
  RETURN_IF_ERROR(run.Checkpoint("Finding hubs", 0, 1));
  ASSIGN_OR_RETURN(const Neighbors graph,
                   ApproximateNeighbors(rows, {.count = neighbors, .exact_rows = kExactHubRows}, run));
  Hubness found{.neighbors = static_cast<int>(graph.rows.cols()),
                .occurrences = std::vector<std::int32_t>(rows.rows())};
  for (const std::int32_t row : std::span(graph.rows.data(), graph.rows.size())) ++found.occurrences[row];
  FindHubsAndOutliers(graph, found);
  return found;
}

absl::StatusOr<Hubness> MeasureHubness(const Points& points, int neighbors, Run& run) {
  ASSIGN_OR_RETURN(const FloatMatrix rows, SearchableRows(points, run));
  ASSIGN_OR_RETURN(Hubness found, MeasureHubness(rows, neighbors, run));
  if (rows.cols() < points.columns()) found.components = static_cast<int>(rows.cols());
  return found;
}

absl::StatusOr<SilhouetteByKind> MeasureSilhouetteByKind(const Points& points, const Hubness& hubness,
                                                         std::span<const std::int32_t> labels, int clusters, Run& run) {
  // Few rows are hubs, so the sample is larger than usual.
  ASSIGN_OR_RETURN(const Silhouette silhouette, MeasureSilhouette(points, labels, clusters, {.max_work = 1e10}, run));
  SilhouetteByKind kinds;
  std::vector<SilhouetteParts*> kind_of(points.rows(), &kinds.regular);
  for (const RowIndex row : hubness.hubs) kind_of[row] = &kinds.hubs;
  for (const RowIndex row : hubness.outliers) kind_of[row] = &kinds.outliers;
  for (const RowSilhouette& row : silhouette.by_row) {
    SilhouetteParts& parts = *kind_of[row.row];
    const auto count = static_cast<double>(++parts.rows);
    parts.silhouette += (row.value - parts.silhouette) / count;
    parts.own += (row.own - parts.own) / count;
    parts.nearest += (row.nearest - parts.nearest) / count;
  }
  return kinds;
}

}  // namespace akin
