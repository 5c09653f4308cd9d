#pragma once

#include <memory>
#include <span>

#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// Centers laid out for sparse rows, whose distances to them then cost as many steps as the rows have entries.
class SparseCenters {
 public:
  // `centers` outlives this.
  explicit SparseCenters(const Matrix& centers);

  // Squared distances, rows x centers. Those that float would lose to cancellation are worked out in double.
  void Distances(SparseView rows, Matrix& out) const;

 private:
  const Matrix& centers_;
  FloatMatrix transposed_;
  Eigen::ArrayXd squared_lengths_;
};

// Pack for sparse points.
std::unique_ptr<const PackedRows> PackSparse(const Points& points, PackedRows::Shape shape,
                                             std::span<const double> weights, const Run& run);

// Reads each row's two lowest off `distances`, which is rows x centers.
void PickNearest(const ConstRef<double>& distances, NearestOutput<double> out);

}  // namespace akin
