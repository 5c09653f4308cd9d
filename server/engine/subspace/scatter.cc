#include "server/engine/subspace/scatter.h"

#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"

namespace akin {

ClusterMeans ClusterMeans::Of(const FloatMatrix& rows, const Labels& labels, int clusters) {
  return FromSums(SumBlocks(rows.rows(), [&](RowRange block) {
    Matrix sums = Matrix::Zero(clusters, rows.cols() + 1);
    for (RowIndex row = block.first; row < block.end(); ++row) {
      sums.row(labels[row]).head(rows.cols()) += rows.row(row).cast<double>();
      sums(labels[row], rows.cols()) += 1;
    }
    return sums;
  }));
}

ClusterMeans ClusterMeans::FromSums(const Matrix& sums) {
  const Eigen::VectorXd sizes = sums.rightCols(1);
  return {.shares = sizes / sizes.sum(),
          .means = sizes.cwiseMax(1e-30).cwiseInverse().asDiagonal() * sums.leftCols(sums.cols() - 1)};
}

Matrix ClusterMeans::Between() const {
  const Matrix factor = BetweenFactor();
  return Product(factor, factor, Transposed::kLeft);
}

Matrix TotalScatter(const FloatMatrix& rows) {
  const Matrix sum = SumBlocks(rows.rows(), [&](RowRange block) {
    const Matrix exact = rows.middleRows(block.first, block.count).cast<double>();
    return Product(exact, exact, Transposed::kLeft);
  });
  return sum / static_cast<double>(rows.rows());
}

Matrix SpanOfCenters(const Matrix& centers) {
  if (centers.rows() == 1) return Matrix::Identity(centers.cols(), 1);
  return Orthonormalize((centers.bottomRows(centers.rows() - 1).rowwise() - centers.row(0)).transpose());
}

}  // namespace akin
