#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "server/engine/questions/plan.h"

namespace akin {

// Brings a plan's chances up to date: neighborhoods have been founded and merged since it was made, and rows have
// been answered about. Chances are by place in Evidence::neighborhoods(). Valid until the next answer.
class Estimator {
 public:
  // Remembers the coordinates of rows, which can be slow to read.
  using CoordinateCache = absl::flat_hash_map<RowIndex, Eigen::RowVectorXf>;

  Estimator(const Sample& sample, const Evidence& evidence, const Plan& plan, CoordinateCache& cache);

  // The place that one of the plan's neighborhoods has now, or -1.
  int PlaceOf(int planned) const { return places_[planned]; }

  // What the strategy expects of a row, whatever was answered about it.
  Eigen::ArrayXf Prior(RowIndex row) const;
  // The chances of these nodes, taken as one, given their answers too.
  Eigen::ArrayXf Posterior(std::span<const int> nodes, double error_rate) const;
  // The log of the odds that a member is rightly in its neighborhood, roughly.
  float Trust(int node) const;

 private:
  float SquaredDistance(RowIndex row, int place) const;

  const Sample& sample_;
  const Evidence& evidence_;
  const Plan& plan_;
  CoordinateCache& cache_;
  std::vector<int> places_;
  std::vector<int> unplanned_places_;
};

}  // namespace akin
