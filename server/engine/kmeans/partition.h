#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/nearest_tracker.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// What each cluster holds, or a change in that. Empty until something is added.
struct ClusterSums {
  static auto Fields(auto& self) { return std::tie(self.values, self.weights, self.members); }

  void Reset(RowIndex clusters, int columns);
  // `sign` is 1 to add the row and -1 to take it out.
  void Add(const PackedRows& packed, RowIndex row, int sign, std::int32_t cluster);
  ClusterSums& operator+=(ClusterSums& other);

  Matrix values;
  std::vector<double> weights;
  std::vector<RowIndex> members;  // Rows of weight 0 do not count.
};

// Rows divided into clusters, with sums that follow the rows as they move. The labels are those of this shard, and the
// sums those of all.
class Partition {
 public:
  // No row has a cluster until Assign is called.
  Partition(const PackedRows& packed, RowIndex clusters);

  const PackedRows& packed() const { return packed_; }
  const Labels& labels() const { return labels_; }
  const ClusterSums& sums() const { return sums_; }
  RowIndex EmptyClusters() const;

  // Moves every row to its nearest center, and returns how many moved. The outcome is void if `run` is stopped.
  RowIndex Assign(const Matrix& centers, const Run& run);
  // Other ranks' sums follow at the next ShareMoves.
  void Move(RowIndex row, std::int32_t cluster);
  void ShareMoves();
  // Sums the rows afresh, if moves may have erased digits.
  void Refresh();

  // Sets the center of each cluster that has rows to their mean, and returns the sum of the squared shifts.
  double UpdateCenters(Matrix& centers) const;

 private:
  // Gives a block its `nearest` labels, records that in `change`, and returns how many rows moved.
  RowIndex Relabel(RowRange block, const std::int32_t* nearest, ClusterSums& change);

  const PackedRows& packed_;
  RowIndex clusters_;
  RowIndex span_rows_;
  Labels labels_;
  ClusterSums sums_;
  // Among ranks, after a Move: the sums that all have, and what this one has changed since.
  ClusterSums shared_sums_;
  ClusterSums unshared_change_;
  std::optional<NearestTracker> tracker_;
};

}  // namespace akin
