#include "server/engine/metrics/compactness.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/shard.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/metrics/cluster_sample.h"

namespace akin {
namespace {

using LabelSpan = std::span<const std::int32_t>;

// Calls `body(row, values)` for each labelled row of a block of dense points.
template <typename Body>
void ForEachDenseRow(const Points& points, LabelSpan labels, RowRange block, const Body& body) {
  Matrix scratch;
  ForEachStrip(block, points.columns(), [&](RowRange strip) {
    const MatrixView rows = points.Read(strip, scratch);
    for (RowIndex i = 0; i < strip.count; ++i) {
      if (labels[strip.first + i] >= 0) body(strip.first + i, rows.row(i));
    }
  });
}

// Calls `body(row, column, value)` for each entry of the labelled rows of a block of sparse points.
template <typename Body>
void ForEachEntry(const Points& points, LabelSpan labels, RowRange block, const Body& body) {
  SparseRows scratch;
  const SparseView rows = points.ReadSparse(block, scratch);
  for (RowIndex i = 0; i < rows.rows(); ++i) {
    if (labels[block.first + i] < 0) continue;
    for (std::int64_t entry = rows.starts[i]; entry < rows.starts[i + 1]; ++entry) {
      body(block.first + i, rows.columns[entry], rows.values[entry]);
    }
  }
}

Matrix SumClusters(const Points& points, LabelSpan labels, int clusters, const Run& run) {
  const Shard shard = Shard::Of(points);
  if (!points.sparse()) {
    return shard.SumBlocks([&](RowRange block) {
      Matrix sums = Matrix::Zero(clusters, points.columns());
      if (run.stopped()) return sums;
      ForEachDenseRow(points, labels, block,
                      [&](RowIndex row, const auto& values) { sums.row(labels[row]) += values; });
      return sums;
    });
  }
  // In order, on one thread: sums for each block would cost the full width every time.
  Matrix sums = Matrix::Zero(clusters, points.columns());
  for (std::int64_t block = 0; block < BlockCount(points.rows()) && !run.stopped(); ++block) {
    ForEachEntry(points, labels, BlockRange(block, points.rows()),
                 [&](RowIndex row, int column, double value) { sums(labels[row], column) += value; });
  }
  return shard.Sum(std::move(sums));
}

std::vector<double> SquaredDistancesToMeans(const Points& points, LabelSpan labels, const Matrix& means,
                                            const Run& run) {
  const Eigen::VectorXd norms = means.rowwise().squaredNorm();
  std::vector<double> squares(points.rows());
  ForEachStripAtOnce(points.rows(), points.sparse() ? 1 : points.columns(), [&](RowRange block) {
    if (run.stopped()) return;
    if (!points.sparse()) {
      ForEachDenseRow(points, labels, block, [&](RowIndex row, const auto& values) {
        squares[row] = (values - means.row(labels[row])).squaredNorm();
      });
      return;
    }
    ForEachEntry(points, labels, block, [&](RowIndex row, int column, double value) {
      squares[row] += value * (value - (2 * means(labels[row], column)));
    });
    for (RowIndex row = block.first; row < block.end(); ++row) {
      if (labels[row] >= 0) squares[row] = std::max(0.0, squares[row] + norms[labels[row]]);
    }
  });
  return squares;
}

// `spreads` are the clusters' mean distances to their means. Clusters with the same mean are not compared.
double DaviesBouldin(const Compactness& clusters, std::span<const double> spreads) {
  const auto count = std::ranges::count_if(clusters.sizes, [](RowIndex size) { return size > 0; });
  const double sum = SumBlocks(clusters.means.rows(), [&](RowRange block) {
    const Matrix squares = SquaredDistances(clusters.means.middleRows(block.first, block.count), clusters.means);
    double ratios = 0;
    for (RowIndex i = block.first; i < block.end(); ++i) {
      double worst = 0;
      for (RowIndex j = 0; j < squares.cols(); ++j) {
        const double squared = squares(i - block.first, j);
        if (clusters.sizes[i] == 0 || clusters.sizes[j] == 0 || squared == 0) continue;
        worst = std::max(worst, (spreads[i] + spreads[j]) / std::sqrt(squared));
      }
      ratios += worst;
    }
    return ratios;
  });
  return count > 0 ? sum / static_cast<double>(count) : 0;
}

// What one cluster's rows add up to.
struct ClusterTally {
  static auto Fields(auto& self) { return std::tie(self.objective, self.spread, self.nearest); }

  // Rows are offered in their order.
  void Offer(double square, RowIndex row, int most) {
    if (std::ssize(nearest) == most && (nearest.empty() || square >= nearest.back().first)) return;
    nearest.emplace(std::ranges::upper_bound(nearest, std::pair(square, row)), square, row);
    if (std::ssize(nearest) > most) nearest.pop_back();
  }

  double objective = 0;
  double spread = 0;
  std::vector<std::pair<double, RowIndex>> nearest;
};

std::vector<ClusterTally> TallyClusters(std::span<const double> squares, LabelSpan labels,
                                        std::span<const RowIndex> sizes, int typical_rows, const Shard& shard) {
  std::vector<ClusterTally> tallies(sizes.size());
  for (RowIndex row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] < 0) continue;
    ClusterTally& tally = tallies[labels[row]];
    tally.objective += squares[row];
    tally.spread += std::sqrt(squares[row]) / static_cast<double>(sizes[labels[row]]);
    tally.Offer(squares[row], shard.first() + row, typical_rows);
  }
  return shard.Fold(std::move(tallies), [&](std::vector<ClusterTally>& left, const std::vector<ClusterTally>& right) {
    for (std::size_t cluster = 0; cluster < left.size(); ++cluster) {
      left[cluster].objective += right[cluster].objective;
      left[cluster].spread += right[cluster].spread;
      for (const auto& [square, row] : right[cluster].nearest) left[cluster].Offer(square, row, typical_rows);
    }
  });
}

}  // namespace

absl::StatusOr<Compactness> MeasureCompactness(const Points& points, std::span<const std::int32_t> labels, int clusters,
                                               Run& run, int typical_rows) {
  const Shard shard = Shard::Of(points);
  const auto add = [](auto& left, const auto& right) {
    std::ranges::transform(left, right, left.begin(), std::plus());
  };
  Compactness result{.sizes = shard.Fold(ClusterSizes(labels, clusters), add),
                     .means = SumClusters(points, labels, clusters, run)};
  for (int cluster = 0; cluster < clusters; ++cluster) {
    result.means.row(cluster) /= static_cast<double>(std::max<RowIndex>(result.sizes[cluster], 1));
  }
  const std::vector<double> squares = SquaredDistancesToMeans(points, labels, result.means, run);
  RETURN_IF_ERROR(run.Check());

  std::vector<double> spreads;
  for (const ClusterTally& tally : TallyClusters(squares, labels, result.sizes, typical_rows, shard)) {
    result.objective += result.cluster_objectives.emplace_back(tally.objective);
    spreads.push_back(tally.spread);
    result.typical_rows.emplace_back();
    for (const auto& [square, row] : tally.nearest) result.typical_rows.back().push_back(row);
  }
  result.davies_bouldin = DaviesBouldin(result, spreads);
  return result;
}

}  // namespace akin
