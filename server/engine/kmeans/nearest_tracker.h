#pragma once

#include <span>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// Keeps each row's nearest center as the centers change, measuring only against those that did. Unlike the triangle
// inequality, this saves work in many dimensions too: where clusters are many, most soon stand still.
class NearestTracker {
 public:
  // With fewer, nearly all centers move until the last iterations.
  static constexpr RowIndex kFewestClusters = 128;

  explicit NearestTracker(const PackedRows& packed);

  // The outcome is void if `run` is stopped.
  void Follow(const Matrix& centers, const Run& run);
  const Labels& nearest() const { return nearest_; }

 private:
  // Returns the rows that the bounds leave open.
  std::vector<RowIndex> MeasureChanged(const Labels& changed, const Run& run);
  void MeasureRows(std::span<const RowIndex> rows, const Probe& probe);

  const PackedRows& packed_;
  Matrix centers_;
  Labels nearest_;
  std::vector<Bracket> brackets_;
};

}  // namespace akin
