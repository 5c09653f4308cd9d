#pragma once

#include <cmath>
#include <vector>

#include "server/engine/core/points.h"

namespace akin {

// The count, mean, spread and range of one column's values. A large offset costs no precision.
class Moments {
 public:
  // NaN is not counted. `weight` is above 0.
  void Add(double value, double weight = 1) {
    if (std::isnan(value)) return;
    if (count_ == 0) pivot_ = lowest_ = highest_ = value;
    const double offset = value - pivot_;
    count_ += weight;
    sum_ += weight * offset;
    squares_ += weight * offset * offset;
    lowest_ = std::min(lowest_, value);
    highest_ = std::max(highest_, value);
  }
  void AddZeros(double count) { *this += Zeros(count); }
  Moments& operator+=(const Moments& other);

  double count() const { return count_; }
  // All are 0 without values.
  double mean() const { return count_ > 0 ? pivot_ + (sum_ / count_) : 0; }
  double deviation() const;
  double lowest() const { return lowest_; }
  double range() const { return highest_ - lowest_; }

 private:
  friend struct ColumnMoments;

  static Moments Zeros(double count) {
    Moments zeros;
    zeros.count_ = count;
    return zeros;
  }

  double count_ = 0;
  double pivot_ = 0;  // One of the values. The sums are of offsets from it.
  double sum_ = 0;
  double squares_ = 0;
  double lowest_ = 0;
  double highest_ = 0;
};

struct ColumnMoments {
  ColumnMoments() = default;
  explicit ColumnMoments(Eigen::Index width) : columns(width) {}
  static ColumnMoments Of(const ConstRef<double>& rows);

  void Add(const ConstRef<double>& rows);
  ColumnMoments& operator+=(const ColumnMoments& other);

  Eigen::RowVectorXd Means() const;
  Eigen::RowVectorXd Deviations() const;

  std::vector<Moments> columns;

 private:
  void AddLanes(const ConstRef<double>& rows, RowRange strip, RowIndex first_column);
};

// The moments of each column of the points, in one pass. Those of sparse points count the zeros.
ColumnMoments MeasureColumns(const Points& points);

// The values of one column that are not NaN.
std::vector<double> PresentValues(const Matrix& rows, Eigen::Index column);
// One of `values`, which are not empty. Reorders them.
double LowerMedian(std::vector<double>& values);

}  // namespace akin
