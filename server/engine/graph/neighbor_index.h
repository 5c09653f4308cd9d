#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "server/engine/core/run.h"
#include "server/engine/core/tiles.h"
#include "server/engine/graph/neighbors.h"

namespace akin {

struct NeighborIndexOptions {
  int count = 15;
  // Up to this many rows, the search is exact.
  RowIndex exact_rows = 12'000;
  // The share of true neighbors that a sample of the rows has to find. It leaves a margin over 0.95 for the others.
  double recall = 0.975;
};

// Finds near rows in large data. The rows are split into k-means cells, and a query scans the cells nearest to it.
// How many is measured on a sample, so data without structure costs time and not recall.
//
// A query's result depends on the rows and the options alone. Safe to search from many threads.
class NeighborIndex {
 public:
  static absl::StatusOr<NeighborIndex> Build(const ConstRef<float>& rows, const NeighborIndexOptions& options,
                                             Run& run);

  // The min(count, rows) nearest rows to each query, on the enclosing threads.
  absl::StatusOr<Neighbors> Search(const ConstRef<float>& queries, Run& run) const;

  // The share of the cells that a query scans.
  double scanned_share() const { return static_cast<double>(probes_) / static_cast<double>(cells_.size()); }

 private:
  NeighborIndex() = default;

  void Arrange(const ConstRef<float>& rows, const FloatMatrix& centers, const Labels& cell_of);
  absl::Status Calibrate(const ConstRef<float>& rows, double recall, Run& run);
  void SearchPart(const ConstRef<float>& queries, RowRange part, const Run& run, Neighbors& found) const;

  int count_ = 0;
  int probes_ = 1;
  FloatMatrix centers_;
  std::vector<RowRange> cells_;       // Slots of `tiles_`. None is empty, and each starts at a tile.
  std::vector<std::int32_t> row_at_;  // For each slot.
  Tiles<float> tiles_;
};

// NearestNeighbors for data of any size: exact up to `exact_rows`, and beyond with a recall of at least 0.95.
absl::StatusOr<Neighbors> ApproximateNeighbors(const ConstRef<float>& rows, NeighborIndexOptions options, Run& run);

}  // namespace akin
