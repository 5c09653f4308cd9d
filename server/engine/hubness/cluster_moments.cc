#include "server/engine/hubness/cluster_moments.h"

#include <algorithm>

#include "server/engine/core/parallel.h"

namespace akin {
namespace {

// `sums` has a row for each cluster: the features' sums, their sums of squares, and the number of members.
void AddMoments(const Points& points, const Labels& labels, RowRange part, Matrix& sums) {
  const int columns = points.columns();
  Matrix dense_scratch;
  SparseRows sparse_scratch;
  const SparseView sparse = points.sparse() ? points.ReadSparse(part, sparse_scratch) : SparseView{};
  const MatrixView dense = points.sparse() ? MatrixView(nullptr, 0, 0) : points.Read(part, dense_scratch);
  for (RowIndex i = 0; i < part.count; ++i) {
    if (labels[part.first + i] < 0) continue;
    auto own = sums.row(labels[part.first + i]);
    own[2 * columns] += 1;
    if (!points.sparse()) {
      own.head(columns) += dense.row(i);
      own.segment(columns, columns) += dense.row(i).cwiseAbs2();
      continue;
    }
    for (std::int64_t entry = sparse.starts[i]; entry < sparse.starts[i + 1]; ++entry) {
      const double value = sparse.values[entry];
      own[sparse.columns[entry]] += value;
      own[columns + sparse.columns[entry]] += value * value;
    }
  }
}

}  // namespace

ClusterMoments ClusterMoments::Of(const Points& points, const Labels& labels, int clusters) {
  constexpr RowIndex kPartRows = 64;
  constexpr RowIndex kMostSpans = 16;  // Each has its own sums, which may be large.
  const int columns = points.columns();
  const Matrix sums = ReduceSpans(
      points.rows(), std::max(kBlockRows, points.rows() / kMostSpans),
      [&](RowRange span) {
        Matrix own = Matrix::Zero(clusters, (2 * columns) + 1);
        ForEachPart(span, kPartRows, [&](RowRange part) { AddMoments(points, labels, part, own); });
        return own;
      },
      [](Matrix& left, const Matrix& right) { left += right; });
  ClusterMoments moments{.sizes = sums.rightCols(1)};
  const Eigen::VectorXd shares = moments.sizes.cwiseMax(1).cwiseInverse();
  moments.means = shares.asDiagonal() * sums.leftCols(columns);
  moments.variances = (shares.asDiagonal() * sums.middleCols(columns, columns) - moments.means.cwiseAbs2()).cwiseMax(0);
  return moments;
}

}  // namespace akin
