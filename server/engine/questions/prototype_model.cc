#include "server/engine/questions/prototype_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/graph/neighbors.h"
#include "server/engine/questions/question_loop.h"

namespace akin {

Assignments Prototypes::Vote(const ConstRef<float>& rows) const {
  const Neighbors nearest = NearestAmong(rows, coordinates, std::max(2, voters));
  const RowIndex found = nearest.rows.cols();
  Assignments placed{Labels(rows.rows()), std::vector<float>(rows.rows())};
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    const auto label_at = [&](RowIndex rank) { return assignments.labels[nearest.rows(row, rank)]; };
    // How near each is beside the nearest, from 0 to 1.
    const auto nearness = [&](RowIndex rank) {
      const float ratio = nearest.distances(row, 0) / nearest.distances(row, rank);
      return std::isnan(ratio) ? 1 : ratio;
    };
    if (voters == 1) {
      placed.labels[row] = label_at(0);
      placed.confidence[row] = found > 1 ? 1 - std::sqrt(nearness(1)) : 1;
      continue;
    }
    float total = 0;
    float most = -1;
    for (RowIndex rank = 0; rank < found; ++rank) {
      float votes = 0;
      for (RowIndex other = rank; other < found; ++other) {
        const float vote =
            nearness(other) * nearness(other) * (1 + assignments.confidence[nearest.rows(row, other)]) / 2;
        votes += label_at(other) == label_at(rank) ? vote : 0;
      }
      total += nearness(rank) * nearness(rank);
      if (votes > most) std::tie(most, placed.labels[row]) = std::pair(votes, label_at(rank));
    }
    placed.confidence[row] = std::clamp((2 * most / total) - 1, 0.0F, 1.0F);
  }
  return placed;
}

absl::StatusOr<Assignments> PrototypeModel::Place(const Points& points, Run& run) const {
  if (points.columns() != reduction_.input_columns()) {
    return absl::InvalidArgumentError(fmt::format("The rows have {} columns, but the clusters were found in {}.",
                                                  points.columns(), reduction_.input_columns()));
  }
  Assignments placed{Labels(points.rows()), std::vector<float>(points.rows())};
  ForEachBlock(points.rows(), [&](RowRange range) {
    if (run.stopped()) return;
    const Assignments block = prototypes_.Vote(reduction_.Apply(points, range));
    std::ranges::copy(block.labels, placed.labels.begin() + range.first);
    std::ranges::copy(block.confidence, placed.confidence.begin() + range.first);
  });
  RETURN_IF_ERROR(run.Check());
  return placed;
}

Parameters PrototypeModel::Save() const {
  const auto& [labels, confidence] = prototypes_.assignments;
  return {.kind = kQuestionModelKind,
          .scalars = {{"voters", prototypes_.voters}},
          .matrices = {{"prototypes", prototypes_.coordinates.cast<double>()},
                       {"labels", Eigen::VectorXi::Map(labels.data(), std::ssize(labels)).cast<double>()},
                       {"confidence", Eigen::VectorXf::Map(confidence.data(), std::ssize(confidence)).cast<double>()}},
          .parts = {reduction_.Save()}};
}

absl::StatusOr<std::shared_ptr<const Model>> LoadQuestionModel(const Parameters& parameters) {
  if (parameters.kind != kQuestionModelKind) {
    return absl::InvalidArgumentError(
        fmt::format("A model of kind \"{}\" did not come from questions.", parameters.kind));
  }
  const auto labels = parameters.matrices.at("labels").reshaped();
  const auto confidence = parameters.matrices.at("confidence").reshaped();
  return std::make_shared<const PrototypeModel>(
      Reduction::Load(parameters.parts.at(0)),
      Prototypes{parameters.matrices.at("prototypes").cast<float>(),
                 {{labels.begin(), labels.end()}, {confidence.begin(), confidence.end()}},
                 static_cast<int>(parameters.scalars.at("voters"))});
}

}  // namespace akin
