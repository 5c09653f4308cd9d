#include "server/engine/questions/strategies/placed_rows.h"

#include <utility>

#include "server/engine/graph/neighbors.h"

namespace akin {

PlacedRows::PlacedRows(const Situation& situation)
    : coordinates(situation.Coordinates()),
      members(situation.known.neighborhoods()),
      means(situation.known.neighborhoods(), coordinates.cols()) {
  const Knowledge& known = situation.known;
  for (int index = 0; index < situation.asked(); ++index) {
    if (known.NeighborhoodOf(index) >= 0) members[known.NeighborhoodOf(index)].push_back(index);
  }
  std::vector<bool> answered(known.neighborhoods());
  for (const Knowledge::Link& link : known.links) {
    for (const int end : {link.left, link.right}) {
      if (known.NeighborhoodOf(end) >= 0) answered[known.NeighborhoodOf(end)] = true;
    }
  }
  for (int place = 0; place < known.neighborhoods(); ++place) {
    means.row(place) = SelectRows(coordinates, members[place]).colwise().mean();
    if (answered[place]) found.push_back(place);
  }
  if (found.empty()) found.push_back(0);
}

Eigen::ArrayXf PlacedRows::Chances(const Eigen::ArrayXf& weights) const {
  const float total = weights.sum();
  Eigen::ArrayXf chances = Eigen::ArrayXf::Zero(std::ssize(members));
  for (int i = 0; i < weights.size(); ++i) {
    chances[found[i]] = total > 0 ? weights[i] / total : 1 / static_cast<float>(weights.size());
  }
  return chances;
}

Labels Recluster(const Situation& situation, const PlacedRows& placed, decltype(PckMeans)& method) {
  // The papers add every constraint that the answers imply. A high price has that effect without their square number.
  constexpr double kPenalty = 100;
  std::vector<PairConstraint> constraints;
  for (const Knowledge::Link& link : situation.known.links) {
    if (link.holds) constraints.push_back({link.left, link.right, link.same});
  }
  const ConstrainedOptions options{.clusters = situation.known.neighborhoods(),
                                   .max_iterations = 30,
                                   .initial_centers = placed.means.cast<double>(),
                                   .penalty = kPenalty};
  Run unstoppable;
  absl::StatusOr<Clustering> clustering =
      method(DensePoints<float>(placed.coordinates), constraints, options, unstoppable);
  if (clustering.ok()) return std::move(clustering->assignments.labels);
  // Answers can part rows that are equal, and then there are fewer distinct rows than clusters.
  const RowMatrix<std::int32_t> nearest = NearestAmong(placed.coordinates, placed.means, 1).rows;
  return {nearest.data(), nearest.data() + nearest.size()};
}

}  // namespace akin
