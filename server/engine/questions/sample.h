#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <vector>

#include "server/engine/core/random.h"
#include "server/engine/features/reduction.h"

namespace akin {

// The rows that stand for the data: all of them, or a few thousand. Immutable.
class Sample {
 public:
  static absl::StatusOr<Sample> Draw(std::shared_ptr<const Points> points, bool cosine, Random random, Run& run);

  const Points& points() const { return *points_; }
  const Reduction& reduction() const { return reduction_; }

  // First uniform_rows() rows drawn uniformly, in random order; then rows far from those, so that small groups
  // are in the sample too.
  const std::vector<RowIndex>& rows() const { return rows_; }
  RowIndex uniform_rows() const { return uniform_rows_; }
  bool whole() const { return std::ssize(rows_) == points_->rows(); }
  const FloatMatrix& coordinates() const { return coordinates_; }

  // The place of a row in rows(), or -1.
  int PlaceOf(RowIndex row) const;
  // The coordinates of any rows of the data.
  FloatMatrix CoordinatesOf(std::span<const RowIndex> rows) const;

 private:
  absl::Status AddRemoteRows(std::span<const RowIndex> candidates, Run& run);

  std::shared_ptr<const Points> points_;
  Reduction reduction_;
  std::vector<RowIndex> rows_;
  RowIndex uniform_rows_ = 0;
  FloatMatrix coordinates_;
  absl::flat_hash_map<RowIndex, int> places_;
};

// The given rows of a matrix, in that order.
FloatMatrix SelectRows(const FloatMatrix& matrix, std::span<const int> rows);

// The numbers below `count`, those with the highest score first, of equal ones the lowest.
std::vector<int> HighestFirst(const Eigen::Ref<const Eigen::VectorXf>& scores, RowIndex count);

}  // namespace akin
