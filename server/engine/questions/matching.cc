#include "server/engine/questions/matching.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "server/engine/core/distance.h"
#include "server/engine/metrics/assignment.h"

namespace akin {
namespace {

struct SetMatch {
  std::vector<int> partners;
  double cost = 0;
};

SetMatch MatchSet(const FloatMatrix& distances, const std::vector<int>& set, const std::vector<int>& batch) {
  const Matrix costs = distances(set, batch).cast<double>();
  SetMatch match{.partners = CheapestAssignment(costs)};
  for (RowIndex member = 0; member < costs.rows(); ++member) {
    match.cost += costs(member, match.partners[member]);
    match.partners[member] = batch[match.partners[member]];
  }
  return match;
}

}  // namespace

std::vector<int> MatchBatch(const FloatMatrix& points, const std::vector<std::vector<int>>& sets, int size) {
  constexpr float kFarthest = 1e30F;  // Costs have to be finite.
  const FloatMatrix distances = SquaredDistances(points, points).cwiseMin(kFarthest);
  std::vector<int> batch(points.rows());
  std::iota(batch.begin(), batch.end(), 0);
  std::vector<SetMatch> matches;
  matches.reserve(sets.size());
  for (const std::vector<int>& set : sets) matches.push_back({.partners = set});

  // What a point's loss costs only grows as the batch shrinks, so an old figure is a lower bound, and only the point
  // with the lowest needs a fresh one. The queue holds them negated.
  std::priority_queue<std::pair<double, int>> bounds;
  for (const int point : batch) bounds.emplace(0, point);
  while (std::ssize(batch) > size) {
    const int point = bounds.top().second;
    bounds.pop();
    std::vector<int> others = batch;
    std::erase(others, point);
    std::vector<std::pair<std::size_t, SetMatch>> rematched;
    double rise = 0;
    for (std::size_t set = 0; set < sets.size(); ++set) {
      if (std::ranges::count(matches[set].partners, point) == 0) continue;
      rematched.emplace_back(set, MatchSet(distances, sets[set], others));
      rise += rematched.back().second.cost - matches[set].cost;
    }
    if (!bounds.empty() && -rise < bounds.top().first) {
      bounds.emplace(-rise, point);
      continue;
    }
    batch = std::move(others);
    for (auto& [set, match] : rematched) matches[set] = std::move(match);
  }
  return batch;
}

}  // namespace akin
