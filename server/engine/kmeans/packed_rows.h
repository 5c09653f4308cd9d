#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "server/engine/core/distance.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"
#include "server/engine/core/quantized.h"
#include "server/engine/core/run.h"
#include "server/engine/core/shard.h"
#include "server/engine/kmeans/move_screen.h"

namespace akin {

enum class Precision { kFloat, kDouble };

// A set of centers, made ready to be measured against packed rows. Each range starts at a multiple of kTileRows and
// holds at most kBlockRows rows. Safe to use from many threads.
class Probe {
 public:
  virtual ~Probe() = default;

  // The outputs have room for PaddedToTiles(range.count) values.
  // `brackets` may be null.
  virtual void Assign(RowRange range, std::int32_t* labels, Bracket* brackets) const = 0;
  // Assign for up to kBlockRows rows from anywhere.
  virtual void AssignGathered(std::span<const RowIndex> rows, std::int32_t* labels, Bracket* brackets) const = 0;
  virtual void Nearest(RowRange range, NearestOutput<double> out) const = 0;
  // Squared distances, centers x rows, to within 1% and exactly 0 between equal rows.
  virtual void Distances(RowRange range, MutableRef<double> out) const = 0;
  // Adds the rows that would gain by a move.
  virtual void ScreenMoves(RowRange range, const Membership& membership, ScreenedMoves& moves) const = 0;
};

// The brackets of distances that are known.
template <typename Scalar>
void SetBrackets(const Scalar* distance, const Scalar* second, RowIndex count, Bracket* brackets) {
  if (brackets == nullptr) return;
  for (RowIndex i = 0; i < count; ++i) brackets[i] = {distance[i], distance[i], second[i]};
}

// A cluster's mean, as sum / weight.
struct MeanView {
  const double* sum = nullptr;
  double weight = 1;
  double squared_length = 0;  // Of the mean. Only sparse rows read it.
};

// Weighted rows, copied once into the layout in which they are quickest to measure. Every sum-of-squares method works
// on these, and so on narrow, wide and sparse data alike.
class PackedRows {
 public:
  struct Shape {
    RowIndex rows = 0;
    int columns = 0;
    double entries_per_row = 0;
    bool sparse = false;
    bool rounded = false;  // Whether the values were rounded to float.
    Shard shard{rows};
  };

  // `weights` is empty or outlives this.
  PackedRows(Shape shape, std::span<const double> weights);
  virtual ~PackedRows() = default;

  const Shape& shape() const { return shape_; }
  const Shard& shard() const { return shape_.shard; }
  // Those of this shard, by which all rows here are numbered.
  RowIndex rows() const { return shape_.rows; }
  int columns() const { return shape_.columns; }
  Precision precision() const { return shape_.rounded ? Precision::kFloat : Precision::kDouble; }
  std::span<const double> weights() const { return weights_; }
  double weight(RowIndex row) const { return weights_.empty() ? 1 : weights_[row]; }
  // Whether a row can pass through a sum of others without erasing it.
  bool allows_running_sums() const { return allows_running_sums_; }

  // Roughly the multiplications that it takes to set one center against all rows, of all shards.
  double PassCost() const;
  // Enough rows that clearing and joining their sums by cluster costs little beside the rows themselves.
  RowIndex SpanRows(RowIndex clusters) const { return SpanRows(clusters, shape_.entries_per_row / columns()); }
  // `density` is the share of the values that are stored.
  static RowIndex SpanRows(RowIndex clusters, double density);

  // The distances from a row to a center that have been worked out so far.
  std::int64_t evaluations() const { return evaluations_; }
  void CountEvaluations(std::int64_t count) const { evaluations_.fetch_add(count, std::memory_order_relaxed); }

  Eigen::RowVectorXd Row(RowIndex row) const;
  Matrix Rows(std::span<const RowIndex> rows) const;

  // Says that the row will soon be read.
  virtual void Prefetch(RowIndex /*row*/) const {}
  // sum += factor * the row.
  virtual void AddRow(RowIndex row, double factor, double* sum) const = 0;
  // Squared, in double.
  virtual double Distance(RowIndex row, MeanView mean) const = 0;
  virtual std::unique_ptr<const Probe> Against(const Matrix& centers) const = 0;

 private:
  Shape shape_;
  std::span<const double> weights_;
  bool allows_running_sums_;
  mutable std::atomic<std::int64_t> evaluations_ = 0;
};

// `points` and `weights` outlive the result. `clusters` says how many centers will be set against the rows. Takes
// double where float lacks the range, and returns INVALID_ARGUMENT where double does too.
absl::StatusOr<std::unique_ptr<const PackedRows>> Pack(const Points& points, std::span<const double> weights,
                                                       int clusters, Precision precision, const Run& run);

// Rows whose probes measure by MinkowskiCosts in place of squared distances.
struct MinkowskiRows {
  std::unique_ptr<const PackedRows> packed;
  TileView<double> values;  // Its own.
};

absl::StatusOr<MinkowskiRows> PackMinkowski(const Points& points, std::span<const double> weights, double order,
                                            const Run& run);

// The error for values whose squares overflow.
absl::Status ValuesOutOfRange();

}  // namespace akin
