#include "server/engine/kmeans/seeding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/solution.h"

namespace akin {
namespace {

// Each row's weight x squared distance to the nearest center. The newest center is applied on the next pass, or to a
// block when a row is drawn from it, so that each center costs one pass over the rows, not two.
class Seeder {
 public:
  Seeder(const PackedRows& packed, const Matrix& centers)
      : packed_(packed),
        costs_(NearestDistances(packed, centers)),
        block_costs_(BlockCount(packed.rows())),
        newest_(centers.bottomRows(1)) {
    ForEachBlock(packed.rows(), [&](RowRange range) {
      Weigh(range, &costs_[range.first]);
      block_costs_[range.first / kBlockRows] = costs_.segment(range.first, range.count).sum();
    });
  }

  Eigen::RowVectorXd AddBestOf(int trials, Random& random) {
    const Matrix candidates = DrawCandidates(trials, random);
    const auto probe = packed_.Against(candidates);
    Matrix left_over(trials, std::ssize(block_costs_));
    const Eigen::VectorXd totals = SumBlocks(packed_.rows(), [&](RowRange range) -> Eigen::VectorXd {
      const Matrix costs = Lower(*probe, candidates.rows(), range);
      const auto current = costs_.segment(range.first, range.count).transpose();
      auto sums = left_over.col(range.first / kBlockRows);
      for (int trial = 0; trial < trials; ++trial) sums[trial] = costs.row(trial).array().min(current).sum();
      return sums;
    });
    RowIndex best = 0;
    totals.minCoeff(&best);
    std::ranges::copy(left_over.row(best), block_costs_.begin());
    newest_ = candidates.row(best);
    return newest_;
  }

 private:
  void Weigh(RowRange range, double* values) const {
    if (packed_.weights().empty()) return;
    using Values = Eigen::ArrayXd;
    Values::Map(values, range.count) *= Values::Map(&packed_.weights()[range.first], range.count);
  }

  // The rows' costs with each of the probe's centers, the last of which is the newest and lowers them for good.
  Matrix Lower(const Probe& probe, RowIndex centers, RowRange range) {
    Matrix costs(centers, range.count);
    probe.Distances(range, costs);
    for (RowIndex center = 0; center < centers; ++center) Weigh(range, &costs(center, 0));
    auto current = costs_.segment(range.first, range.count);
    current = current.min(costs.row(centers - 1).array().transpose());
    return costs;
  }

  // The candidates, then the newest center.
  Matrix DrawCandidates(int trials, Random& random) {
    const auto newest = packed_.Against(newest_);
    Matrix candidates(trials + 1, packed_.columns());
    std::vector<RowIndex> lowered;
    for (int trial = 0; trial < trials; ++trial) {
      const RowRange range = BlockRange(DrawIndex(block_costs_, random), packed_.rows());
      if (std::ranges::count(lowered, range.first) == 0) Lower(*newest, 1, range);
      lowered.push_back(range.first);
      const std::span<const double> costs(&costs_[range.first], range.count);
      candidates.row(trial) = packed_.Row(range.first + DrawIndex(costs, random));
    }
    candidates.row(trials) = newest_;
    return candidates;
  }

  const PackedRows& packed_;
  Eigen::ArrayXd costs_;
  std::vector<double> block_costs_;  // With the newest center.
  Matrix newest_;
};

}  // namespace

absl::StatusOr<Matrix> SeedCenters(const PackedRows& packed, Matrix centers, RowIndex clusters, Random& random,
                                   Run& run) {
  if (centers.rows() == 0) {
    centers = packed.Row(packed.weights().empty() ? random.Below(packed.rows()) : DrawIndex(packed.weights(), random));
  }
  const RowIndex given = centers.rows();
  if (given >= clusters) return centers;
  const int trials = 2 + static_cast<int>(std::log(clusters - given + 1));
  Seeder seeder(packed, centers);
  centers.conservativeResize(clusters, Eigen::NoChange);
  for (RowIndex center = given; center < clusters; ++center) {
    RETURN_IF_ERROR(run.Checkpoint("Choosing centers", center, clusters));
    centers.row(center) = seeder.AddBestOf(trials, random);
  }
  return centers;
}

RowIndex DrawIndex(std::span<const double> shares, Random& random) {
  double left = random.Uniform() * Eigen::ArrayXd::Map(shares.data(), std::ssize(shares)).sum();
  RowIndex drawn = 0;
  for (RowIndex index = 0; index < std::ssize(shares) && left >= 0; ++index) {
    if (shares[index] > 0) drawn = index;
    left -= shares[index];
  }
  return drawn;
}

}  // namespace akin
