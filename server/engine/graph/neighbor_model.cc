#include "server/engine/graph/neighbor_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/graph/neighbor_index.h"

namespace akin {
namespace {

constexpr int kVoters = 10;
constexpr RowIndex kRowsPlacedAtOnce = 32 * kBlockRows;

class NeighborModel final : public Model {
 public:
  static absl::StatusOr<std::shared_ptr<const Model>> Make(Reduction reduction, FloatMatrix nodes, Labels labels,
                                                           Run& run) {
    ASSIGN_OR_RETURN(NeighborIndex index, NeighborIndex::Build(nodes, {.count = kVoters}, run));
    return std::make_shared<NeighborModel>(std::move(reduction), std::move(nodes), std::move(labels), std::move(index));
  }

  NeighborModel(Reduction reduction, FloatMatrix nodes, Labels labels, NeighborIndex index)
      : reduction_(std::move(reduction)),
        nodes_(std::move(nodes)),
        labels_(std::move(labels)),
        index_(std::move(index)) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    if (points.columns() != reduction_.input_columns()) {
      return absl::InvalidArgumentError(
          fmt::format("The rows have {} columns, but the model has {}.", points.columns(), reduction_.input_columns()));
    }
    Assignments placed{Labels(points.rows()), std::vector<float>(points.rows())};
    Run quiet = run.Quiet();
    for (RowIndex first = 0; first < points.rows(); first += kRowsPlacedAtOnce) {
      RETURN_IF_ERROR(run.Checkpoint("Placing rows", first, points.rows()));
      const RowRange batch{first, std::min(kRowsPlacedAtOnce, points.rows() - first)};
      ASSIGN_OR_RETURN(const Neighbors voters, index_.Search(reduction_.Apply(points, batch), quiet));
      ForEachBlock(batch.count, [&](RowRange range) {
        for (RowIndex row = range.first; row < range.end(); ++row) {
          std::tie(placed.labels[first + row], placed.confidence[first + row]) = Vote(voters, row);
        }
      });
    }
    return placed;
  }

  Parameters Save() const override {
    const auto labels = Eigen::RowVectorXi::Map(labels_.data(), std::ssize(labels_));
    return {.kind = std::string(kNeighborModelKind),
            .matrices = {{"nodes", nodes_.cast<double>()}, {"labels", labels.cast<double>()}},
            .parts = {reduction_.Save()}};
  }

 private:
  std::pair<std::int32_t, float> Vote(const Neighbors& voters, RowIndex row) const {
    const Eigen::RowVectorXf weights = VoteWeights(voters, row);
    const Eigen::RowVectorXi votes = voters.rows.row(row).unaryExpr([&](std::int32_t node) { return labels_[node]; });
    std::int32_t winner = votes[0];
    float most = 0;
    for (const std::int32_t label : votes) {
      const float weight = (votes.array() == label).select(weights, 0).sum();
      if (weight > most) std::tie(most, winner) = std::pair(weight, label);
    }
    RowIndex rival = 0;
    for (const std::int32_t label : votes) {
      if (label != winner) rival = std::max(rival, (votes.array() == label).count());
    }
    const RowIndex lead = std::max<RowIndex>(0, (votes.array() == winner).count() - rival);
    return {winner, static_cast<float>(lead) / static_cast<float>(votes.size())};
  }

  Reduction reduction_;
  FloatMatrix nodes_;
  Labels labels_;
  NeighborIndex index_;
};

}  // namespace

Eigen::RowVectorXf VoteWeights(const Neighbors& neighbors, RowIndex row) {
  const auto distances = neighbors.distances.row(row);
  if (!std::isnormal(distances[0]) || distances.hasNaN()) return Eigen::RowVectorXf::Unit(distances.size(), 0);
  const Eigen::RowVectorXf weights = distances[0] / distances.array();
  return weights / weights.sum();
}

absl::StatusOr<Clustering> SpreadLabels(const Points& points, const GraphSample& sample, const Labels& labels,
                                        Run& run) {
  Clustering clustering{.clusters = std::ranges::max(labels) + 1};
  ASSIGN_OR_RETURN(clustering.model, NeighborModel::Make(sample.reduction, sample.coordinates, labels, run));
  ASSIGN_OR_RETURN(clustering.assignments, clustering.model->Place(points, run));
  return clustering;
}

absl::StatusOr<std::shared_ptr<const Model>> LoadNeighborModel(const Parameters& parameters) {
  const Eigen::RowVectorXi labels = parameters.matrices.at("labels").cast<int>();
  Run run;
  return NeighborModel::Make(Reduction::Load(parameters.parts.at(0)), parameters.matrices.at("nodes").cast<float>(),
                             Labels(labels.begin(), labels.end()), run);
}

}  // namespace akin
