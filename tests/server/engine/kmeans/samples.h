#pragma once

#include <cstdint>
#include <set>

#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"
#include "tests/support/random_matrix.h"

namespace akin {

// Row i belongs to group i % groups. The groups' centers are normal with deviation `spread`, the rows with 1.
inline Matrix Blobs(RowIndex rows, int columns, int groups, double spread, std::uint64_t seed = 1) {
  const Matrix centers = spread * NormalMatrix(groups, columns, seed + 1000);
  Matrix values = NormalMatrix(rows, columns, seed);
  for (RowIndex row = 0; row < rows; ++row) values.row(row) += centers.row(row % groups);
  return values;
}

inline SparsePoints AsSparse(const Matrix& values) {
  SparseRows rows;
  DensePoints<double>(values).ReadSparse({0, values.rows()}, rows);
  return {rows, static_cast<int>(values.cols())};
}

inline int CountClusters(const Labels& labels) {
  return static_cast<int>(std::set(labels.begin(), labels.end()).size());
}

// Whether the labels group the rows alike, whatever they call the groups.
inline bool SameGroups(const Labels& left, const Labels& right) {
  std::set<std::pair<int, int>> pairs;
  for (std::size_t row = 0; row < left.size(); ++row) pairs.emplace(left[row], right[row]);
  return std::ssize(pairs) == CountClusters(left) && std::ssize(pairs) == CountClusters(right);
}

inline Labels BlobLabels(RowIndex rows, int groups) {
  Labels labels(rows);
  for (RowIndex row = 0; row < rows; ++row) labels[row] = static_cast<int>(row % groups);
  return labels;
}

inline Matrix MeansOf(const Matrix& values, const Labels& labels) {
  Matrix sums = Matrix::Zero(CountClusters(labels), values.cols());
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(sums.rows());
  for (RowIndex row = 0; row < values.rows(); ++row) {
    sums.row(labels[row]) += values.row(row);
    ++counts[labels[row]];
  }
  return counts.cwiseInverse().asDiagonal() * sums;
}

inline double SumOfSquares(const Matrix& values, const Labels& labels) {
  const Matrix means = MeansOf(values, labels);
  double sum = 0;
  for (RowIndex row = 0; row < values.rows(); ++row) sum += (values.row(row) - means.row(labels[row])).squaredNorm();
  return sum;
}

}  // namespace akin
