#include "server/engine/features/scaled_points.h"

#include <cmath>
#include <limits>
#include <utility>

#include "server/engine/core/parallel.h"
#include "server/engine/core/vectorized.h"
#include "server/engine/features/row_ranges.h"

namespace akin {
namespace {

constexpr RowIndex kMostCachedValues = RowIndex{1} << 24;

AKIN_VECTORIZED void ShiftAndScale(const double* shifts, const double* scales, RowIndex columns, RowIndex rows,
                                   double* values) {
  // A new row may lie so far out that a step would make it infinite.
  const auto bounded = [](double value) {
    constexpr double kLargest = std::numeric_limits<double>::max();
    value = value > kLargest ? kLargest : value;
    return value < -kLargest ? -kLargest : value;
  };
  for (RowIndex row = 0; row < rows; ++row, values += columns) {
#pragma omp simd
    for (RowIndex i = 0; i < columns; ++i) values[i] = bounded(bounded(values[i] - shifts[i]) * scales[i]);
  }
}

class LazyScaledPoints final : public Points {
 public:
  LazyScaledPoints(Selection cells, std::shared_ptr<const Scaling> scaling, bool complete)
      : cells_(std::move(cells)), scaling_(std::move(scaling)), complete_(complete) {}

  RowIndex rows() const override { return cells_.rows(); }
  int columns() const override { return cells_.width(); }

  MatrixView Read(RowRange range, Matrix& scratch) const override {
    scratch.resize(range.count, columns());
    cells_.ReadNumbers(range, scratch);
    scaling_->Apply(scratch, complete_);
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }

  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override {
    if (const auto floats = cells_.ViewFloats(range); floats && (complete_ || SurelyComplete(*floats))) {
      if (const auto scaled = scaling_->Apply(*floats, scratch)) return *scaled;
    }
    scratch.resize(range.count, columns());
    Matrix exact;
    ForEachStrip(range, columns(), [&](RowRange strip) {
      scratch.middleRows(strip.first - range.first, strip.count) = Read(strip, exact).cast<float>();
    });
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }

 private:
  Selection cells_;
  std::shared_ptr<const Scaling> scaling_;
  bool complete_;
};

}  // namespace

Scaling::Scaling(Imputer imputer, Eigen::RowVectorXd shifts, Eigen::RowVectorXd scales, bool unit_length)
    : imputer_(std::move(imputer)),
      shifts_(std::move(shifts)),
      scales_(std::move(scales)),
      unit_length_(unit_length),
      shifts_or_scales_(!shifts_.isZero(0) || !scales_.isOnes(0)) {
  // A difference of two floats rounds as it would by way of double.
  const bool floats_will_do = shifts_.cast<float>().cast<double>() == shifts_ && scales_.maxCoeff() < 1e30 &&
                              (scales_.array() == 0 || scales_.array() > 1e-30).all();
  if (!floats_will_do) return;
  constexpr int kPatternValues = 512;
  const int copies = (kPatternValues + columns() - 1) / columns();
  float_shifts_ = shifts_.transpose().cast<float>().replicate(copies, 1);
  float_scales_ = scales_.transpose().cast<float>().replicate(copies, 1);
}

void Scaling::Apply(Matrix& rows, bool complete) const {
  if (!complete) imputer_.Fill(rows);
  if (shifts_or_scales_) ShiftAndScale(shifts_.data(), scales_.data(), rows.cols(), rows.rows(), rows.data());
  if (unit_length_) NormalizeRows(rows);
}

std::optional<FloatMatrixView> Scaling::Apply(FloatMatrixView rows, FloatMatrix& scratch) const {
  if (!shifts_or_scales_ && !unit_length_) return rows;
  if (float_shifts_.size() == 0) return std::nullopt;
  scratch.resize(rows.rows(), rows.cols());
  for (Eigen::Index first = 0; first < rows.size(); first += float_shifts_.size()) {
    const Eigen::Index count = std::min(float_shifts_.size(), rows.size() - first);
    Eigen::ArrayXf::Map(scratch.data() + first, count) =
        (Eigen::ArrayXf::Map(rows.data() + first, count) - float_shifts_.head(count)) * float_scales_.head(count);
  }
  if (unit_length_) NormalizeRows(scratch);
  return FloatMatrixView(scratch.data(), scratch.rows(), scratch.cols());
}

Parameters Scaling::Save() const {
  return {.kind = "numbers",
          .scalars = {{"unit_length", unit_length_}},
          .matrices = {{"shifts", shifts_}, {"scales", scales_}},
          .parts = {imputer_.Save()}};
}

Scaling Scaling::Load(const Parameters& saved) {
  return {Imputer::Load(saved.parts.at(0)), saved.matrices.at("shifts"), saved.matrices.at("scales"),
          saved.scalars.at("unit_length") != 0};
}

bool SurelyComplete(FloatMatrixView rows) { return !std::isnan(rows.sum()); }

std::shared_ptr<const Points> ScaledPoints(const Selection& cells, std::shared_ptr<const Scaling> scaling,
                                           bool complete) {
  auto lazy = std::make_shared<LazyScaledPoints>(cells, std::move(scaling), complete);
  const bool cheap_to_read = complete && cells.size() == 1;
  if (cheap_to_read || cells.rows() * cells.width() > kMostCachedValues) return lazy;
  Matrix cached(cells.rows(), cells.width());
  ForEachBlock(cells.rows(), [&](RowRange range) {
    Matrix scratch;
    cached.middleRows(range.first, range.count) = lazy->Read(range, scratch);
  });
  return std::make_shared<DensePoints<double>>(std::move(cached));
}

}  // namespace akin
