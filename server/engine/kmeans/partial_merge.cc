#include "server/engine/kmeans/partial_merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/cells.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/search.h"

namespace akin {
namespace {

// Clusters one chunk into at most `count` centers. Their error is left out.
absl::StatusOr<CellMeans> ClusterChunk(const Points& chunk, std::span<const double> weights, RowIndex count,
                                       std::uint64_t seed, Run& run) {
  const auto clusters = static_cast<int>(CountDistinctRows(chunk, weights, count));
  if (clusters == 0) return CellMeans();
  ASSIGN_OR_RETURN(CenterClustering found,
                   KMeans(chunk, {.clusters = clusters, .seed = seed, .max_iterations = 10, .weights = weights}, run));
  CellMeans cells{std::move(found.centers), std::vector<double>(clusters)};
  for (RowIndex row = 0; row < chunk.rows(); ++row) {
    cells.weights[found.assignments.labels[row]] += weights.empty() ? 1 : weights[row];
  }
  return cells;
}

// Cells of sparse rows are dense, so there can be only a few, and those must be placed well: by k-means.
absl::StatusOr<CellMeans> SummarizeSparse(const Points& points, const PartialMergeOptions& options, Run& run) {
  const RowIndex count = RowIndex{3} * options.clusters;
  const RowIndex chunk_rows = options.chunk_rows > 0 ? options.chunk_rows : std::max<RowIndex>(1 << 15, 8 * count);
  Run quiet = run.Quiet();
  const Shard shard = Shard::Of(points);
  const auto join = [&](CellMeans& left, const CellMeans& right) {
    left.Append(right);
    if (left.means.rows() > 4 * count) left = SplitIntoCells(left, 2 * count);
  };
  CellMeans cells;
  for (RowIndex first = 0; first < points.rows(); first += chunk_rows) {
    RETURN_IF_ERROR(run.Checkpoint("Summarizing rows", first, points.rows()));
    const RowRange range{first, std::min(chunk_rows, points.rows() - first)};
    SparseRows scratch;
    const SparsePoints chunk(CopyOf(points.ReadSparse(range, scratch)), points.columns());
    const auto weights = options.weights.empty() ? options.weights : options.weights.subspan(first, range.count);
    ASSIGN_OR_RETURN(const CellMeans more,
                     ClusterChunk(chunk, weights, count, options.seed + shard.first() + first, quiet));
    join(cells, more);
  }
  return shard.Fold(std::move(cells), join);
}

}  // namespace

absl::StatusOr<CenterClustering> PartialMerge(const Points& points, const PartialMergeOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckProblem({points, options.weights, options.clusters}));
  const RowIndex fewest_rows = RowIndex{8} * options.clusters;
  if (options.chunk_rows != 0 && options.chunk_rows < fewest_rows) {
    return absl::InvalidArgumentError(fmt::format("A chunk has {} rows, but k = {} takes at least {}.",
                                                  options.chunk_rows, options.clusters, fewest_rows));
  }
  RowIndex count = 2 * SearchCells(options.clusters);
  if (options.chunk_rows > 0) count = std::min(count, options.chunk_rows / 4);
  ASSIGN_OR_RETURN(CellMeans cells, points.sparse()
                                        ? SummarizeSparse(points, options, run)
                                        : Summarize(points, options.weights, count, options.chunk_rows, run));
  const DensePoints<double> means(std::move(cells.means));
  if (CountDistinctRows(means, {}, options.clusters) < options.clusters) return RowsTooAlike(options.clusters);
  const Shard shard = Shard::Of(points);
  const KMeansSearchOptions search{
      .clusters = options.clusters, .seed = options.seed, .weights = cells.weights, .peers = shard};
  ASSIGN_OR_RETURN(CenterClustering merged, KMeansSearch(means, search, run));
  RETURN_IF_ERROR(run.Checkpoint("Labelling rows", 0, 1));
  return LabelRows(points, options.weights, shard.Agree(std::move(merged.centers)), run);
}

}  // namespace akin
