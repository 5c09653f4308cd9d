#include "server/engine/graph/point_layout.h"

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/graph/neighbor_model.h"

namespace akin {

absl::StatusOr<PointLayout> PointLayout::Fit(const Points& points, const GraphOptions& options, Run& run) {
  ASSIGN_OR_RETURN(GraphSample sample, DrawGraphSample(points, options, run));
  ASSIGN_OR_RETURN(FloatMatrix positions, LayoutEmbedding(sample, {.epochs = 300, .seed = options.seed}, run));
  ASSIGN_OR_RETURN(NeighborIndex index, NeighborIndex::Build(sample.coordinates, {.count = 3}, run));
  return PointLayout(std::move(sample.reduction), std::move(index), std::move(positions));
}

absl::StatusOr<FloatMatrix> PointLayout::Locate(const Points& points, std::span<const RowIndex> rows, Run& run) const {
  ASSIGN_OR_RETURN(const Neighbors nearest, index_.Search(reduction_.Apply(points, rows), run));
  FloatMatrix located = FloatMatrix::Zero(std::ssize(rows), positions_.cols());
  for (RowIndex row = 0; row < located.rows(); ++row) {
    const Eigen::RowVectorXf weights = VoteWeights(nearest, row);
    for (RowIndex rank = 0; rank < weights.size(); ++rank) {
      located.row(row) += weights[rank] * positions_.row(nearest.rows(row, rank));
    }
  }
  return located;
}

}  // namespace akin
