#include "server/engine/kmeans/seeding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/vectorized.h"
#include "server/engine/kmeans/solution.h"

namespace akin {
namespace {

double SumOfShares(std::span<const double> shares) {
  return Eigen::ArrayXd::Map(shares.data(), std::ssize(shares)).sum();
}

AKIN_VECTORIZED double SumOfSmaller(const double* left, const double* right, RowIndex count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (RowIndex i = 0; i < count; ++i) sum += left[i] < right[i] ? left[i] : right[i];
  return sum;
}

// The share in which `point` lies when they are laid end to end, and how far into it.
std::pair<RowIndex, double> ShareAt(std::span<const double> shares, double point) {
  std::pair<RowIndex, double> found;
  for (RowIndex index = 0; index < std::ssize(shares) && point >= 0; ++index) {
    if (shares[index] > 0) found = {index, point};
    point -= shares[index];
  }
  return found;
}

// A row of any shard, drawn by weight.
RowIndex DrawRow(const PackedRows& packed, Random& random) {
  const Shard& shard = packed.shard();
  if (packed.weights().empty()) return random.Below(shard.total());
  const auto weights_of = [&](RowRange block) { return packed.weights().subspan(block.first, block.count); };
  std::vector<double> blocks;
  ForEachPart({0, packed.rows()}, kBlockRows,
              [&](RowRange block) { blocks.push_back(SumOfShares(weights_of(block))); });
  blocks = shard.Concatenate(std::move(blocks));
  const auto [index, point] = ShareAt(blocks, random.Uniform() * SumOfShares(blocks));
  const RowRange block = BlockRange(index, shard.total());
  const RowIndex within =
      shard.Holds(block.first) ? ShareAt(weights_of({block.first - shard.first(), block.count}), point).first : 0;
  return block.first + shard.Sum(within);
}

Matrix DrawFirstCenter(const PackedRows& packed, Random& random) {
  const Shard& shard = packed.shard();
  const RowIndex row = DrawRow(packed, random);
  Matrix center = Matrix::Zero(1, packed.columns());
  if (shard.Holds(row)) center = packed.Row(row - shard.first());
  return shard.Sum(std::move(center));
}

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
    block_costs_ = packed.shard().Concatenate(std::move(block_costs_));
  }

  Eigen::RowVectorXd AddBestOf(int trials, Random& random) {
    const Matrix candidates = DrawCandidates(trials, random);
    const auto probe = packed_.Against(candidates);
    Matrix left_over(trials, BlockCount(packed_.rows()));
    const Eigen::VectorXd totals = packed_.shard().SumBlocks([&](RowRange range) -> Eigen::VectorXd {
      const Matrix costs = Lower(*probe, candidates.rows(), range);
      auto sums = left_over.col(range.first / kBlockRows);
      for (int trial = 0; trial < trials; ++trial) {
        sums[trial] = SumOfSmaller(costs.row(trial).data(), &costs_[range.first], range.count);
      }
      return sums;
    });
    RowIndex best = 0;
    totals.minCoeff(&best);
    block_costs_.assign(left_over.row(best).begin(), left_over.row(best).end());
    block_costs_ = packed_.shard().Concatenate(std::move(block_costs_));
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
    const Shard& shard = packed_.shard();
    Matrix candidates = Matrix::Zero(trials + 1, packed_.columns());
    std::vector<RowIndex> lowered;
    for (int trial = 0; trial < trials; ++trial) {
      RowRange range = BlockRange(DrawIndex(block_costs_, random), shard.total());
      const double point = random.Uniform();  // On every rank, to keep the generators in step.
      if (!shard.Holds(range.first)) continue;
      range.first -= shard.first();
      if (std::ranges::count(lowered, range.first) == 0) Lower(*newest, 1, range);
      lowered.push_back(range.first);
      const std::span<const double> costs(&costs_[range.first], range.count);
      candidates.row(trial) = packed_.Row(range.first + ShareAt(costs, point * SumOfShares(costs)).first);
    }
    candidates = shard.Sum(std::move(candidates));
    candidates.row(trials) = newest_;
    return candidates;
  }

  const PackedRows& packed_;
  Eigen::ArrayXd costs_;
  std::vector<double> block_costs_;  // Of all shards, with the newest center.
  Matrix newest_;
};

}  // namespace

absl::StatusOr<Matrix> SeedCenters(const PackedRows& packed, Matrix centers, RowIndex clusters, Random& random,
                                   Run& run) {
  if (centers.rows() == 0) centers = DrawFirstCenter(packed, random);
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
  return ShareAt(shares, random.Uniform() * SumOfShares(shares)).first;
}

}  // namespace akin
