#pragma once

#include "server/engine/core/points.h"
#include "server/engine/metrics/agreement.h"
#include "tests/support/random_matrix.h"

namespace akin {

// Standard normal noise, in which row r is in cluster r % clusters and lies `offset` out along that column.
inline Matrix PlantedClusters(RowIndex rows, RowIndex columns, int clusters, double offset, std::uint64_t seed) {
  Matrix values = NormalMatrix(rows, columns, seed);
  for (RowIndex row = 0; row < rows; ++row) values(row, row % clusters) += offset;
  return values;
}

// The adjusted Rand index against r % clusters.
inline double Recovery(const Labels& labels, int clusters) {
  Labels truth(labels.size());
  for (size_t row = 0; row < truth.size(); ++row) truth[row] = static_cast<int>(row) % clusters;
  return MeasureAgreement(truth, labels).ari;
}

// Each row has 12 draws from its cluster's own 20 terms, and 4 from all.
inline SparsePoints PlantedTerms(RowIndex rows, int columns, int clusters) {
  Random random(7);
  SparseRows all;
  for (RowIndex row = 0; row < rows; ++row) {
    std::vector<float> counts(columns);
    for (int draw = 0; draw < 16; ++draw) {
      ++counts[draw < 12 ? (20 * (row % clusters)) + random.Below(20) : random.Below(columns)];
    }
    for (int column = 0; column < columns; ++column) {
      if (counts[column] == 0) continue;
      all.columns.push_back(column);
      all.values.push_back(1);
    }
    all.starts.push_back(std::ssize(all.values));
  }
  return {std::move(all), columns};
}

}  // namespace akin
