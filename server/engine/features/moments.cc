#include "server/engine/features/moments.h"

#include <algorithm>

#include "server/engine/core/parallel.h"
#include "server/engine/core/vectorized.h"
#include "server/engine/features/row_ranges.h"

namespace akin {
namespace {

// The Moments of adjacent columns, one in each lane.
struct MomentLanes {
  static constexpr int kCount = 8;

  double count[kCount];
  double pivot[kCount];
  double sum[kCount];
  double squares[kCount];
  double lowest[kCount];
  double highest[kCount];
};

AKIN_VECTORIZED MomentLanes AddToLanes(MomentLanes lanes, const double* values, RowIndex rows, RowIndex stride) {
  for (RowIndex row = 0; row < rows; ++row, values += stride) {
#pragma omp simd
    for (int lane = 0; lane < MomentLanes::kCount; ++lane) {
      const double pivot = lanes.pivot[lane];
      const bool missing = std::isnan(values[lane]);
      const double value = missing ? pivot : values[lane];
      lanes.count[lane] += missing ? 0.0 : 1.0;
      lanes.sum[lane] += value - pivot;
      lanes.squares[lane] += (value - pivot) * (value - pivot);
      lanes.lowest[lane] = value < lanes.lowest[lane] ? value : lanes.lowest[lane];
      lanes.highest[lane] = value > lanes.highest[lane] ? value : lanes.highest[lane];
    }
  }
  return lanes;
}

}  // namespace

Moments& Moments::operator+=(const Moments& other) {
  if (count_ == 0) return *this = other;
  if (other.count_ == 0) return *this;
  const double offset = other.pivot_ - pivot_;
  squares_ += other.squares_ + (offset * ((2 * other.sum_) + (other.count_ * offset)));
  sum_ += other.sum_ + (other.count_ * offset);
  count_ += other.count_;
  lowest_ = std::min(lowest_, other.lowest_);
  highest_ = std::max(highest_, other.highest_);
  return *this;
}

double Moments::deviation() const {
  if (range() == 0) return 0;
  const double variance = (squares_ - (sum_ * (sum_ / count_))) / count_;
  // Where squares pass the range of a double, half the range is the nearest thing to be had.
  return std::isnormal(variance) && variance > 0 ? std::sqrt(variance) : (highest_ / 2) - (lowest_ / 2);
}

ColumnMoments ColumnMoments::Of(const ConstRef<double>& rows) {
  ColumnMoments moments(rows.cols());
  moments.Add(rows);
  return moments;
}

void ColumnMoments::Add(const ConstRef<double>& rows) {
  // A few rows at a time, so that a column's sums stay in registers and its rows in the cache.
  constexpr RowIndex kStripRows = 64;
  ForEachPart({0, rows.rows()}, kStripRows, [&](RowRange strip) {
    RowIndex column = 0;
    for (; column + MomentLanes::kCount <= rows.cols(); column += MomentLanes::kCount) AddLanes(rows, strip, column);
    for (; column < rows.cols(); ++column) {
      Moments sums = columns[column];
      for (RowIndex row = strip.first; row < strip.end(); ++row) sums.Add(rows(row, column));
      columns[column] = sums;
    }
  });
}

void ColumnMoments::AddLanes(const ConstRef<double>& rows, RowRange strip, RowIndex first_column) {
  MomentLanes lanes;
  for (int lane = 0; lane < MomentLanes::kCount; ++lane) {
    Moments& one = columns[first_column + lane];
    for (RowIndex row = strip.first; one.count_ == 0 && row < strip.end(); ++row) {
      if (std::isnan(rows(row, first_column + lane))) continue;
      one.pivot_ = one.lowest_ = one.highest_ = rows(row, first_column + lane);
      break;
    }
    lanes.count[lane] = one.count_;
    lanes.pivot[lane] = one.pivot_;
    lanes.sum[lane] = one.sum_;
    lanes.squares[lane] = one.squares_;
    lanes.lowest[lane] = one.lowest_;
    lanes.highest[lane] = one.highest_;
  }
  lanes = AddToLanes(lanes, rows.row(strip.first).data() + first_column, strip.count, rows.outerStride());
  for (int lane = 0; lane < MomentLanes::kCount; ++lane) {
    Moments& one = columns[first_column + lane];
    one.count_ = lanes.count[lane];
    one.sum_ = lanes.sum[lane];
    one.squares_ = lanes.squares[lane];
    one.lowest_ = lanes.lowest[lane];
    one.highest_ = lanes.highest[lane];
  }
}

ColumnMoments& ColumnMoments::operator+=(const ColumnMoments& other) {
  for (std::size_t column = 0; column < columns.size(); ++column) columns[column] += other.columns[column];
  return *this;
}

Eigen::RowVectorXd ColumnMoments::Means() const {
  return Eigen::RowVectorXd::NullaryExpr(std::ssize(columns), [&](Eigen::Index i) { return columns[i].mean(); });
}

Eigen::RowVectorXd ColumnMoments::Deviations() const {
  return Eigen::RowVectorXd::NullaryExpr(std::ssize(columns), [&](Eigen::Index i) { return columns[i].deviation(); });
}

ColumnMoments MeasureColumns(const Points& points) {
  if (!points.sparse()) {
    return SumBlocks(points.rows(), [&](RowRange range) {
      Matrix scratch;
      ColumnMoments moments(points.columns());
      ForEachStrip(range, points.columns(), [&](RowRange strip) { moments.Add(points.Read(strip, scratch)); });
      return moments;
    });
  }
  // In order, on one thread: sums for each block would cost the full width every time.
  ColumnMoments moments(points.columns());
  SparseRows scratch;
  for (std::int64_t block = 0; block < BlockCount(points.rows()); ++block) {
    const SparseView rows = points.ReadSparse(BlockRange(block, points.rows()), scratch);
    for (std::int64_t entry = rows.starts.front(); entry < rows.starts.back(); ++entry) {
      moments.columns[rows.columns[entry]].Add(rows.values[entry]);
    }
  }
  for (Moments& column : moments.columns) column.AddZeros(static_cast<double>(points.rows()) - column.count());
  return moments;
}

std::vector<double> PresentValues(const Matrix& rows, Eigen::Index column) {
  std::vector<double> values(rows.col(column).begin(), rows.col(column).end());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double LowerMedian(std::vector<double>& values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace akin
