#include "server/engine/kmeans/search.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/kmeans/lloyd.h"
#include "server/engine/kmeans/local_search.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/seeding.h"
#include "server/engine/kmeans/stand_ins.h"
#include "server/engine/kmeans/ward.h"

namespace akin {
namespace {

// Children are bred this many at a time from the same parents, however many threads there are.
constexpr int kBrood = 4;

struct Effort {
  int population = 0;
  int children = 0;
  int swaps = 0;  // The most centers that one child replaces.
};

// 40 + 10k + k^2 children, or as many as a fixed amount of work allows. Fewer children each replace more centers.
Effort PlanEffort(const PackedRows& rows, int clusters, double effort) {
  constexpr double kWork = 1.2e9;
  constexpr double kFewestChildren = 4;
  const double pass = clusters * rows.PassCost();
  const double wanted = 40 + ((10.0 + clusters) * clusters);
  const double children = std::ceil(effort * std::clamp(kWork / pass, kFewestChildren, wanted));
  return {.population = static_cast<int>(std::clamp(children / 8, 1.0, 10 * std::sqrt(std::max(1.0, effort)))),
          .children = static_cast<int>(children),
          .swaps = static_cast<int>(std::clamp(5.0 * clusters / children, 1.0, std::max(1.0, clusters / 8.0)))};
}

class Evolution {
 public:
  // `peers` all have the same `rows`, or else a shard each.
  Evolution(const PackedRows& rows, const KMeansSearchOptions& options, Peers peers)
      : rows_(rows),
        peers_(peers),
        clusters_(options.clusters),
        effort_(PlanEffort(rows, options.clusters, options.effort)),
        random_(options.seed) {}

  // The best solutions, best first.
  absl::StatusOr<std::vector<Solution>> Evolve(Run& run) {
    const int total = effort_.population + effort_.children;
    for (int born = 0; born < total && (population_.empty() || population_[0].objective > 0);) {
      RETURN_IF_ERROR(run.Checkpoint("Searching", born, total));
      const int left = (born < effort_.population ? effort_.population : total) - born;
      std::vector<absl::StatusOr<Solution>> brood = Bear(born, std::min({kBrood, left, effort_.population}), run);
      for (absl::StatusOr<Solution>& child : brood) {
        RETURN_IF_ERROR(child.status());
        OfferSolution(*std::move(child), effort_.population, population_);
      }
      born += static_cast<int>(brood.size());
    }
    return peers_.Agree(std::move(population_));
  }

 private:
  std::vector<absl::StatusOr<Solution>> Bear(int born, int count, const Run& run) const {
    const bool together = rows_.shard().spread();  // Then every child takes every rank.
    const RowRange own = together ? RowRange{0, count} : peers_.PartOf(count);
    std::vector<absl::StatusOr<Solution>> brood(own.count);
    const auto bear = [&](std::int64_t index) {
      Random random = random_.Fork(born + own.first + index);
      Run quiet = run.Quiet();
      brood[index] = born < effort_.population ? Found(random, quiet) : Breed(random, quiet);
    };
    if (together) {
      for (int index = 0; index < count; ++index) bear(index);
      return brood;
    }
    ParallelFor(own.count, bear);
    return peers_.Concatenate(std::move(brood));
  }

  absl::StatusOr<Solution> Found(Random& random, Run& run) const {
    ASSIGN_OR_RETURN(Matrix centers, SeedCenters(rows_, Matrix(), clusters_, random, run));
    return LocalSearch(rows_, std::move(centers), {}, run);
  }

  absl::StatusOr<Solution> Breed(Random& random, Run& run) const {
    const Solution& parent = population_[random.Below(std::ssize(population_))];
    const Solution& mate = population_[random.Below(std::ssize(population_))];
    Matrix centers = &parent != &mate && random.Below(2) == 0 ? Cross(parent, mate) : parent.centers;
    const RowIndex swaps = 1 + (effort_.swaps / 2) + random.Below((effort_.swaps + 1) / 2);
    ASSIGN_OR_RETURN(centers, swaps == 1 ? SwapOne(std::move(centers), random, run)
                                         : GrowAndMerge(std::move(centers), swaps, random, run));
    LocalSearchOptions options;
    if (std::ssize(population_) == effort_.population) options.target = population_.back().objective;
    return LocalSearch(rows_, std::move(centers), options, run);
  }

  Matrix Cross(const Solution& parent, const Solution& mate) const {
    Matrix centers(2 * clusters_, rows_.columns());
    Eigen::VectorXd weights(2 * clusters_);
    centers << parent.centers, mate.centers;
    weights << parent.weights, mate.weights;
    return WardMerge(std::move(centers), std::move(weights), clusters_);
  }

  absl::StatusOr<Matrix> SwapOne(Matrix centers, Random& random, Run& run) const {
    centers.row(random.Below(clusters_)) = centers.row(clusters_ - 1);
    return SeedCenters(rows_, centers.topRows(clusters_ - 1), clusters_, random, run);
  }

  // Of many swaps at random, some would always do harm. So this adds centers first, and then drops the least useful.
  absl::StatusOr<Matrix> GrowAndMerge(Matrix centers, RowIndex added, Random& random, Run& run) const {
    ASSIGN_OR_RETURN(Matrix grown, SeedCenters(rows_, centers, clusters_ + added, random, run));
    absl::StatusOr<Solution> solution = LocalSearch(rows_, std::move(grown), {.least_gain = 1e-3}, run);
    if (absl::IsFailedPrecondition(solution.status())) return SwapOne(std::move(centers), random, run);  // No room.
    RETURN_IF_ERROR(solution.status());
    return WardMerge(std::move(solution->centers), std::move(solution->weights), clusters_);
  }

  const PackedRows& rows_;
  Peers peers_;
  RowIndex clusters_;
  Effort effort_;
  Random random_;
  std::vector<Solution> population_;
};

}  // namespace

absl::StatusOr<CenterClustering> KMeansSearch(const Points& points, const KMeansSearchOptions& options, Run& run) {
  if (std::isnan(options.effort) || options.effort <= 0 || options.effort > 1000) {
    return absl::InvalidArgumentError("The effort must be above 0 and at most 1000.");
  }
  if (options.clusters == 1) return KMeans(points, {.clusters = 1, .weights = options.weights}, run);
  const auto search = [&](const PackedRows& all) -> absl::StatusOr<Solution> {
    const auto cells = static_cast<RowIndex>(SearchCells(options.clusters) * std::sqrt(std::max(1.0, options.effort)));
    ASSIGN_OR_RETURN(const StandIns stand_ins, StandIns::Make(points, all, cells, options.clusters, run));
    const Peers& peers = all.shard().spread() ? all.shard() : options.peers;
    ASSIGN_OR_RETURN(const std::vector<Solution> leaders, Evolution(stand_ins.rows(), options, peers).Evolve(run));
    RETURN_IF_ERROR(run.Checkpoint("Refining", 0, 1));
    return stand_ins.Polish(leaders, Keep::kAssignments, run);
  };
  ASSIGN_OR_RETURN(Solution solution, Solve({points, options.weights, options.clusters}, run, search));
  return ToClustering(std::move(solution));
}

}  // namespace akin
