#pragma once

#include <vector>

#include "server/engine/constraints/constrained_kmeans.h"
#include "server/engine/questions/strategy.h"

namespace akin {

// A situation as the published strategies see it. They know only the neighborhoods that answers have made, or before
// any answer the first, and not those that the loop has guessed from the data.
struct PlacedRows {
  explicit PlacedRows(const Situation& situation);

  // The situation's chances, given weights for the neighborhoods that are `found`. Equal if all are 0.
  Eigen::ArrayXf Chances(const Eigen::ArrayXf& weights) const;

  // A row for each index.
  FloatMatrix coordinates;
  // For each of the situation's neighborhoods, the indexes in it, and their mean.
  std::vector<std::vector<int>> members;
  FloatMatrix means;
  // The neighborhoods that count, ascending.
  std::vector<int> found;
};

// Clusters all indexes by PckMeans or MpckMeans, from the neighborhoods' means and under the answers that hold.
Labels Recluster(const Situation& situation, const PlacedRows& placed, decltype(PckMeans)& method);

}  // namespace akin
