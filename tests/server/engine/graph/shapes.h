#pragma once

#include <cmath>

#include "server/engine/core/points.h"
#include "server/engine/metrics/agreement.h"
#include "tests/support/random_matrix.h"

namespace akin {

struct Shapes {
  Matrix values;
  Labels truth;

  DensePoints<double> points() const { return DensePoints<double>(values); }
  double Ari(const Labels& labels) const { return MeasureAgreement(truth, labels).ari; }
};

// Rings of radius 1 and 2 around the origin, which no straight line parts.
inline Shapes TwoRings(RowIndex rows, std::uint64_t seed) {
  Shapes rings{0.05 * NormalMatrix(rows, 2, seed), Labels(rows)};
  Random random(seed + 1);
  for (RowIndex row = 0; row < rows; ++row) {
    const double angle = 6.2832 * random.Uniform();
    rings.truth[row] = static_cast<int>(row % 2);
    rings.values.row(row) += (1.0 + rings.truth[row]) * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
  }
  return rings;
}

// Standard normal groups, whose centers lie about `reach` from the origin.
inline Shapes RoundGroups(RowIndex rows, int columns, int groups, double reach) {
  const Matrix centers = NormalMatrix(groups, columns, 1) * (reach / std::sqrt(columns));
  Shapes shapes{NormalMatrix(rows, columns, 2), Labels(rows)};
  for (RowIndex row = 0; row < rows; ++row) {
    shapes.truth[row] = static_cast<int>(row % groups);
    shapes.values.row(row) += centers.row(shapes.truth[row]);
  }
  return shapes;
}

// Each row has eight of its group's 16 columns, out of 5,000.
inline SparsePoints SparseGroups(const Labels& truth) {
  Random random(3);
  SparseRows rows;
  for (const int group : truth) {
    for (const RowIndex column : random.Sample(16, 8)) {
      rows.columns.push_back(static_cast<int>(column) + (1000 * group));
      rows.values.push_back(1);
    }
    rows.starts.push_back(std::ssize(rows.columns));
  }
  return {std::move(rows), 5000};
}

}  // namespace akin
