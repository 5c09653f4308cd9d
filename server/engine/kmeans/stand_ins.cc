#include "server/engine/kmeans/stand_ins.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/kmeans/local_search.h"

namespace akin {

absl::StatusOr<StandIns> StandIns::Make(const Points& points, const PackedRows& all, RowIndex cells, int clusters,
                                        Run& run) {
  StandIns stand_ins;
  stand_ins.all_ = &all;
  // The means of sparse rows are dense, and would cost more than the rows.
  if (all.shape().sparse || 2 * all.shard().total() <= 3 * cells) return stand_ins;
  ASSIGN_OR_RETURN(stand_ins.cells_, Summarize(points, all.weights(), cells, 0, run));
  stand_ins.means_ = std::make_unique<DensePoints<double>>(std::move(stand_ins.cells_.means));
  ASSIGN_OR_RETURN(stand_ins.packed_,
                   Pack(*stand_ins.means_, stand_ins.cells_.weights, clusters, all.precision(), run));
  return stand_ins;
}

absl::StatusOr<Solution> StandIns::Polish(const std::vector<Solution>& leaders, Keep keep, const Run& run) const {
  constexpr std::size_t kMostPolished = 4;
  constexpr double kClose = 0.01;
  std::optional<Solution> best;
  for (std::size_t rank = 0; rank < std::min(leaders.size(), packed_ ? kMostPolished : 1); ++rank) {
    if (leaders[rank].objective - leaders[0].objective > kClose * (leaders[0].objective + cells_.error)) break;
    LocalSearchOptions options{.keep = keep};
    if (best) options.target = best->objective;
    ASSIGN_OR_RETURN(Solution solution, LocalSearch(*all_, leaders[rank].centers, options, run));
    if (!best || solution.objective < best->objective) best = std::move(solution);
  }
  return *std::move(best);
}

void OfferSolution(Solution solution, std::size_t capacity, std::vector<Solution>& leaders) {
  // Variants of one solution would crowd out the others, one of which may do better on all rows.
  constexpr double kAlike = 0.01;
  const Tiles<double> centers(solution.centers);
  Matrix distances(solution.centers.rows(), solution.centers.rows());
  const auto alike = [&](const Solution& other) {
    SquaredDistances(other.centers, centers.view(), distances);
    const double apart = distances.rowwise().minCoeff().dot(other.weights) +
                         distances.colwise().minCoeff().dot(solution.weights.transpose());
    return apart <= kAlike * solution.objective;
  };
  if (leaders.size() == capacity && solution.objective >= leaders.back().objective) return;
  const auto as_good = [&](const Solution& other) { return other.objective <= solution.objective && alike(other); };
  if (std::ranges::any_of(leaders, as_good)) return;
  std::erase_if(leaders, [&](const Solution& other) { return other.objective > solution.objective && alike(other); });
  const auto place = std::ranges::upper_bound(leaders, solution.objective, {}, &Solution::objective);
  leaders.insert(place, std::move(solution));
  if (leaders.size() > capacity) leaders.pop_back();
}

}  // namespace akin
