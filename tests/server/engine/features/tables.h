#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "server/engine/core/random.h"
#include "server/engine/features/features.h"
#include "server/engine/features/memory_table.h"
#include "tests/support/status.h"

namespace akin {

inline constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

inline Matrix NormalMatrix(RowIndex rows, int columns, std::uint64_t seed = 1) {
  Random random(seed);
  Matrix values(rows, columns);
  for (RowIndex i = 0; i < values.size(); ++i) values.data()[i] = random.Normal();
  return values;
}

inline Matrix ColumnOf(const std::vector<double>& values) { return MatrixView(values.data(), std::ssize(values), 1); }

inline SparseRows SparseOf(const Matrix& dense) {
  SparseRows rows;
  DensePoints<double>(dense).ReadSparse({0, dense.rows()}, rows);
  return rows;
}

inline std::shared_ptr<MemoryTable> TableOf(const Matrix& values, ColumnType type = ColumnType::kNumber) {
  auto table = std::make_shared<MemoryTable>();
  table->AddNumbers("x", values, type);
  return table;
}

inline std::shared_ptr<MemoryTable> StringTable(const std::vector<std::string>& cells, ColumnType type) {
  auto table = std::make_shared<MemoryTable>();
  table->AddStrings("x", cells, type);
  return table;
}

inline std::vector<int> AllColumns(const Table& table) {
  std::vector<int> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

inline absl::StatusOr<FittedFeatures> TryFit(const std::shared_ptr<const Table>& table,
                                             const FeatureOptions& options = {}) {
  Run run;
  return FitFeatures(table, AllColumns(*table), options, run);
}

inline FittedFeatures Fit(const std::shared_ptr<const Table>& table, const FeatureOptions& options = {}) {
  return Must(TryFit(table, options));
}

inline Matrix ValuesOf(const Points& points) {
  Matrix scratch;
  return points.Read({0, points.rows()}, scratch);
}

inline Matrix FloatValuesOf(const Points& points) {
  FloatMatrix scratch;
  return points.ReadFloats({0, points.rows()}, scratch).cast<double>();
}

inline Matrix Transformed(const Features& features, const std::shared_ptr<const Table>& table) {
  Run run;
  return ValuesOf(*Must(features.Transform(table, run)));
}

inline const std::string& NoteOf(const FittedFeatures& fitted, int column = 0) {
  return fitted.features->notes()[column].treatment;
}

// The largest difference between entries; NaN if there is one, or if the shapes differ.
inline double Difference(const Matrix& left, const Matrix& right) {
  if (left.rows() != right.rows() || left.cols() != right.cols()) return kGap;
  return (left - right).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

inline Matrix FromFirstRow(const Matrix& values) { return values.rowwise() - values.row(0); }
inline Matrix Centered(const Matrix& values) { return values.rowwise() - values.colwise().mean(); }
inline double TotalVariance(const Matrix& values) { return Centered(values).squaredNorm() / values.rows(); }
inline double Distance(const Matrix& values, RowIndex left, RowIndex right) {
  return (values.row(left) - values.row(right)).norm();
}

// Even rows draw their words from one topic and odd rows from another.
inline std::vector<std::string> TwoTopics(int rows) {
  Random random(3);
  std::vector<std::string> texts(rows);
  for (int row = 0; row < rows; ++row) {
    for (int word = 0; word < 8; ++word) {
      texts[row] += (row % 2 == 0 ? "the goal" : "the vote") + std::to_string(random.Below(30)) + " ";
    }
  }
  return texts;
}

}  // namespace akin
