#include "server/engine/kmeans/solution.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/partition.h"

namespace akin {
namespace {

struct NearestInBlock {
  NearestInBlock(const Probe& probe, RowRange range) { probe.Nearest(range, {center, distance, second}); }

  std::int32_t center[kBlockRows];
  double distance[kBlockRows];
  double second[kBlockRows];
};

void Measure(const PackedRows& packed, Keep keep, const Run& run, Solution& solution) {
  const auto probe = packed.Against(solution.centers);
  const RowIndex clusters = solution.centers.rows();
  if (keep == Keep::kAssignments) {
    solution.assignments.labels.resize(packed.rows());
    solution.assignments.confidence.resize(packed.rows());
  }
  // The clusters' weights, then the objective.
  const Eigen::VectorXd totals = packed.shard().SumBlocks([&](RowRange range) {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(clusters + 1);
    if (run.stopped()) return sums;
    const NearestInBlock nearest(*probe, range);
    double objective = 0;
    for (RowIndex i = 0; i < range.count; ++i) {
      const double weight = packed.weight(range.first + i);
      sums[nearest.center[i]] += weight;
      objective += weight * nearest.distance[i];
    }
    sums[clusters] = objective;
    if (keep == Keep::kAssignments) {
      std::copy_n(nearest.center, range.count, &solution.assignments.labels[range.first]);
      for (RowIndex i = 0; i < range.count; ++i) {
        solution.assignments.confidence[range.first + i] = CenterConfidence(nearest.distance[i], nearest.second[i]);
      }
    }
    return sums;
  });
  solution.weights = totals.head(clusters);
  solution.objective = totals[clusters];
}

void AddUnlessEqual(FarRow far, std::vector<FarRow>& farthest) {
  const auto equal = [&](const FarRow& other) { return other.distance == far.distance && other.values == far.values; };
  if (std::ranges::none_of(farthest, equal)) farthest.push_back(std::move(far));
}

}  // namespace

absl::StatusOr<Solution> Settle(const PackedRows& packed, Matrix centers, Keep keep, const Run& run) {
  Solution solution{.centers = std::move(centers)};
  // Each round sets a center on a row for good, so there are at most as many rounds as centers.
  for (RowIndex round = 0; round <= solution.centers.rows(); ++round) {
    Measure(packed, keep, run, solution);
    RETURN_IF_ERROR(run.Check());
    const RowIndex empty = (solution.weights.array() == 0).count();
    if (empty == 0) return solution;
    const std::vector<FarRow> farthest = FarthestRows(packed, solution.centers, empty);
    if (farthest.empty()) break;
    auto row = farthest.begin();
    for (RowIndex cluster = 0; cluster < solution.centers.rows() && row != farthest.end(); ++cluster) {
      if (solution.weights[cluster] == 0) solution.centers.row(cluster) = (row++)->values;
    }
  }
  return absl::FailedPreconditionError("The rows differ too little to fill every cluster.");
}

Eigen::ArrayXd NearestDistances(const PackedRows& packed, const Matrix& centers) {
  const auto probe = packed.Against(centers);
  Eigen::ArrayXd distances(packed.rows());
  ForEachBlock(packed.rows(), [&](RowRange range) {
    std::copy_n(NearestInBlock(*probe, range).distance, range.count, &distances[range.first]);
  });
  return distances;
}

std::vector<FarRow> FarthestRows(const PackedRows& packed, const Matrix& centers, RowIndex count) {
  const Eigen::ArrayXd distances = NearestDistances(packed, centers);
  std::vector<RowIndex> heap;
  for (RowIndex row = 0; row < packed.rows(); ++row) {
    if (distances[row] > 0 && packed.weight(row) > 0) heap.push_back(row);
  }
  const auto nearer = [&](RowIndex a, RowIndex b) { return std::pair(distances[a], b) < std::pair(distances[b], a); };
  std::ranges::make_heap(heap, nearer);
  std::vector<FarRow> held;
  for (; !heap.empty() && std::ssize(held) < count; heap.pop_back()) {
    std::ranges::pop_heap(heap, nearer);
    const RowIndex row = heap.back();
    AddUnlessEqual({packed.shard().first() + row, distances[row], packed.Row(row)}, held);
  }
  std::vector<FarRow> all = packed.shard().Concatenate(std::move(held));
  std::ranges::stable_sort(all, std::greater(), &FarRow::distance);
  std::vector<FarRow> farthest;
  for (FarRow& far : all) {
    if (std::ssize(farthest) < count) AddUnlessEqual(std::move(far), farthest);
  }
  return farthest;
}

absl::StatusOr<Solution> SingleCluster(const PackedRows& packed, const Run& run) {
  Matrix center = Matrix::Zero(1, packed.columns());
  Partition all(packed, 1);
  all.Assign(center, run);
  RETURN_IF_ERROR(run.Check());
  all.UpdateCenters(center);
  return Settle(packed, std::move(center), Keep::kCenters, run);
}

}  // namespace akin
