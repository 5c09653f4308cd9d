#include "server/engine/metrics/pair_distances.h"

#include <algorithm>
#include <cmath>

#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

// A power of two that brings `largest` to about 1e15, which leaves the squares all the range of a float below it.
double UnitFor(double largest) {
  return std::isnormal(largest * 0x1p-50) ? std::ldexp(1, std::ilogb(largest) - 50) : 1;
}

class DenseDistances final : public PairDistances {
 public:
  DenseDistances(const Points& points, std::span<const RowIndex> rows) : rows_(std::ssize(rows), points.columns()) {
    // Each row is first held in a unit of its own, as the common one is not known until all are read.
    Eigen::ArrayXd largest(rows_.rows());
    ForEachStripAtOnce(rows_.rows(), points.columns(), [&](RowRange block) {
      Matrix scratch;
      for (RowIndex i = block.first; i < block.end(); ++i) {
        const MatrixView row = points.Read({rows[i], 1}, scratch);
        largest[i] = row.cwiseAbs().maxCoeff();
        rows_.row(i) = (row * (1 / UnitFor(largest[i]))).cast<float>();
      }
    });
    unit_ = UnitFor(largest.maxCoeff());
    for (RowIndex i = 0; i < rows_.rows(); ++i)
      rows_.row(i) *= static_cast<float>(std::min(1.0, UnitFor(largest[i]) / unit_));
  }

  void SetAcross(RowRange across) override { across_ = Tiles<float>(rows_.middleRows(across.first, across.count)); }
  void Measure(RowRange down, FloatMatrix& squares) const override {
    squares.resize(down.count, across_.view().rows);
    SquaredDistances(rows_.middleRows(down.first, down.count), across_.view(), squares);
  }
  double unit() const override { return unit_; }

 private:
  FloatMatrix rows_;
  double unit_ = 1;
  Tiles<float> across_;
};

// By norms and dot products, which cost only the entries that a row has.
class SparseDistances final : public PairDistances {
 public:
  SparseDistances(const Points& points, std::span<const RowIndex> rows)
      : rows_(GatherSparseRows(points, rows)), norms_(Eigen::ArrayXf::Zero(std::ssize(rows))) {
    columns_ = static_cast<int>(DropUnusedColumns(rows_).size());
    float largest = 0;
    for (const float value : rows_.values) largest = std::max(largest, std::abs(value));
    unit_ = UnitFor(largest);
    for (float& value : rows_.values) value = static_cast<float>(value / unit_);
    for (RowIndex row = 0; row < rows_.rows(); ++row) {
      for (std::int64_t entry = rows_.starts[row]; entry < rows_.starts[row + 1]; ++entry) {
        norms_[row] = std::fma(rows_.values[entry], rows_.values[entry], norms_[row]);
      }
    }
  }

  void SetAcross(RowRange across) override {
    if (across.count == across_.count) {
      Scatter(0);
    } else {
      transposed_.setZero(columns_, across.count);
    }
    across_ = across;
    Scatter(1);
  }
  void Measure(RowRange down, FloatMatrix& squares) const override {
    squares = SparseProduct(SparseView::Of(rows_).Slice(down), transposed_);
    const auto across_norms = norms_.segment(across_.first, across_.count).transpose();
    for (RowIndex i = 0; i < down.count; ++i) {
      squares.row(i) = (across_norms + norms_[down.first + i] - (2 * squares.row(i).array())).max(0.0F);
    }
  }
  double unit() const override { return unit_; }

 private:
  void Scatter(float factor) {
    for (RowIndex i = 0; i < across_.count; ++i) {
      for (std::int64_t entry = rows_.starts[across_.first + i]; entry < rows_.starts[across_.first + i + 1]; ++entry) {
        transposed_(rows_.columns[entry], i) = factor * rows_.values[entry];
      }
    }
  }

  SparseRows rows_;  // With only the columns that they use.
  Eigen::ArrayXf norms_;
  int columns_ = 0;
  double unit_ = 1;
  RowRange across_;
  FloatMatrix transposed_;
};

}  // namespace

std::unique_ptr<PairDistances> PairDistances::Among(const Points& points, std::span<const RowIndex> rows) {
  if (points.sparse()) return std::make_unique<SparseDistances>(points, rows);
  return std::make_unique<DenseDistances>(points, rows);
}

double PairDistances::CostOfOne(const Points& points) {
  constexpr double kRootAndSums = 30;
  if (!points.sparse()) return kRootAndSums + points.columns();
  constexpr double kCostOfScatteredRead = 6;
  const SparseRows sample = GatherSparseRows(points, Random(0).Sample(points.rows(), 256));
  return kRootAndSums +
         (kCostOfScatteredRead * static_cast<double>(sample.values.size()) / static_cast<double>(sample.rows()));
}

}  // namespace akin
