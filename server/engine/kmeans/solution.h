#pragma once

#include <absl/status/statusor.h>

#include <tuple>
#include <vector>

#include "server/engine/core/clustering.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// Centers, and what follows from giving each row to the nearest.
struct Solution {
  static auto Fields(auto& self) { return std::tie(self.centers, self.weights, self.objective, self.iterations); }

  Matrix centers;
  Eigen::VectorXd weights;  // Of each cluster. None is 0.
  double objective = 0;
  int iterations = 0;
  // Of this shard. Empty unless asked for.
  Assignments assignments;
};

enum class Keep { kCenters, kAssignments };

// Measures `centers`, after moving any that no row is nearest to onto the farthest rows. Returns FAILED_PRECONDITION
// if too few rows can be told apart for that.
absl::StatusOr<Solution> Settle(const PackedRows& packed, Matrix centers, Keep keep, const Run& run);

// Each row's squared distance to its nearest center.
Eigen::ArrayXd NearestDistances(const PackedRows& packed, const Matrix& centers);

struct FarRow {
  static auto Fields(auto& self) { return std::tie(self.row, self.distance, self.values); }

  RowIndex row = 0;  // Among all shards.
  double distance = 0;
  Eigen::RowVectorXd values;
};

// Up to `count` unequal rows of positive weight that are farthest from their nearest center, farthest first.
std::vector<FarRow> FarthestRows(const PackedRows& packed, const Matrix& centers, RowIndex count);

// The solution with one center.
absl::StatusOr<Solution> SingleCluster(const PackedRows& packed, const Run& run);

}  // namespace akin
