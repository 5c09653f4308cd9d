#include "server/engine/kmeans/incremental.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/auxiliary.h"
#include "server/engine/kmeans/local_search.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/smoothing.h"
#include "server/engine/kmeans/stand_ins.h"
#include "server/engine/metrics/silhouette.h"

namespace akin {
namespace {

using Clock = std::chrono::steady_clock;

// A sweep keeps the centers of every k, and these may hold so many numbers.
constexpr double kMostSweepValues = 1 << 27;

// Finds solutions with one more center, on the stand-ins.
class Grower {
 public:
  Grower(const PackedRows& rows, const IncrementalOptions& options, const Run& run)
      : rows_(rows), options_(options), run_(run) {}

  // The best few, best first. The best parent gets the most starts.
  absl::StatusOr<std::vector<Solution>> Grow(const std::vector<Solution>& parents) const {
    constexpr std::size_t kMostLeaders = 3;
    const RowIndex clusters = parents[0].centers.rows() + 1;
    RowIndex left = Candidates(clusters);
    const std::size_t lines = left >= 8 && options_.method != IncrementalMethod::kGlobal ? parents.size() : 1;
    std::vector<Solution> leaders;
    for (std::size_t line = 0; line < lines; ++line) {
      const RowIndex count = line + 1 == lines ? left : left / 2;
      left -= count;
      const Auxiliary auxiliary(rows_, parents[line].centers);
      ASSIGN_OR_RETURN(const Matrix starts, Starts(auxiliary, count, Random(options_.seed).Fork(clusters).Fork(line)));
      RETURN_IF_ERROR(TryStarts(parents[line].centers, starts, kMostLeaders, leaders));
    }
    if (leaders.empty()) return absl::FailedPreconditionError("Every row lies on a center.");
    return leaders;
  }

 private:
  RowIndex Candidates(RowIndex clusters) const {
    if (options_.candidates > 0) return options_.candidates;
    return static_cast<RowIndex>(std::clamp(3e8 / (rows_.PassCost() * static_cast<double>(clusters)), 2.0, 24.0));
  }

  absl::StatusOr<Matrix> Starts(const Auxiliary& auxiliary, RowIndex count, Random random) const {
    constexpr RowIndex kMembers = 8;
    constexpr int kGenerations = 12;
    Matrix starts(std::min(count, rows_.rows()), rows_.columns());
    if (options_.starter == Starter::kRows) {
      ASSIGN_OR_RETURN(starts, auxiliary.BestRows(count, random, run_));
    }
    ParallelFor(starts.rows(), [&](std::int64_t index) {
      if (run_.stopped()) return;
      auto start = starts.row(index);
      if (options_.starter != Starter::kRows) {
        // Small, separate populations end in different minima.
        Random own = random.Fork(index);
        const auto values = [&](const Matrix& members) { return auxiliary.Values(members); };
        start = MinimizeByPopulation(options_.starter, values, auxiliary.DrawRows(kMembers, own), kGenerations, own);
      }
      if (options_.method == IncrementalMethod::kModifiedGlobal) start = auxiliary.Descend(start);
      if (options_.method == IncrementalMethod::kDifferenceOfConvex) {
        start = MinimizeSmoothed(rows_, auxiliary.ceilings(), start, run_);
      }
    });
    RETURN_IF_ERROR(run_.Check());
    return options_.method == IncrementalMethod::kGlobal || starts.rows() == 0 ? starts : Distinct(auxiliary, starts);
  }

  // Drops the starts that have reached the same minimum as another.
  static Matrix Distinct(const Auxiliary& auxiliary, const Matrix& starts) {
    const Eigen::VectorXd values = auxiliary.Values(starts);
    std::vector<RowIndex> kept;
    for (RowIndex i = 0; i < starts.rows(); ++i) {
      const auto same = [&](RowIndex other) { return std::abs(values[other] - values[i]) <= 1e-5 * values[i]; };
      if (std::ranges::none_of(kept, same)) kept.push_back(i);
    }
    return starts(kept, Eigen::all);
  }

  absl::Status TryStarts(const Matrix& centers, const Matrix& starts, std::size_t most,
                         std::vector<Solution>& leaders) const {
    std::vector<absl::StatusOr<Solution>> outcomes(starts.rows());
    ParallelFor(starts.rows(), [&](std::int64_t index) {
      Matrix grown(centers.rows() + 1, centers.cols());
      grown << centers, starts.row(index);
      if (options_.method == IncrementalMethod::kDifferenceOfConvex && !run_.stopped()) {
        grown = MinimizeSmoothed(rows_, Eigen::ArrayXd(), std::move(grown), run_);
      }
      outcomes[index] = LocalSearch(rows_, std::move(grown), {}, run_);
    });
    for (absl::StatusOr<Solution>& outcome : outcomes) {
      RETURN_IF_ERROR(outcome.status());
      OfferSolution(*std::move(outcome), most, leaders);
    }
    return absl::OkStatus();
  }

  const PackedRows& rows_;
  const IncrementalOptions& options_;
  const Run& run_;
};

absl::StatusOr<double> MeanSilhouette(const Points& points, const IncrementalOptions& options, Solution& solution,
                                      const Run& run) {
  Labels& labels = solution.assignments.labels;
  for (std::size_t row = 0; row < options.weights.size(); ++row) {
    if (options.weights[row] == 0) labels[row] = -1;
  }
  Run quiet = run.Quiet();
  ASSIGN_OR_RETURN(const Silhouette silhouette,
                   MeasureSilhouette(points, labels, static_cast<int>(solution.centers.rows()),
                                     {.max_work = 1e9, .seed = options.seed}, quiet));
  return silhouette.mean;
}

// Fills `steps`, and returns the solution at the last or the chosen k.
absl::StatusOr<Solution> RunSweep(const Points& points, const PackedRows& all, const IncrementalOptions& options,
                                  int last, Clock::time_point start, std::vector<SweepStep>& steps, Run& run) {
  const bool choosing = options.clusters == 0;
  const RowIndex cells = 1000 + (RowIndex{100} * std::min(last, 24)) + (RowIndex{20} * std::max(0, last - 24));
  ASSIGN_OR_RETURN(const StandIns stand_ins, StandIns::Make(points, all, cells, 1, run));
  const Grower grower(stand_ins.rows(), options, run);
  const auto record = [&](const Solution& solution) {
    const std::int64_t on_cells = &stand_ins.rows() == &all ? 0 : stand_ins.rows().evaluations();
    steps.push_back({solution.centers, solution.objective, all.evaluations() + on_cells,
                     std::chrono::duration<double>(Clock::now() - start).count()});
  };
  steps.clear();
  std::vector<Solution> leaders(1);
  ASSIGN_OR_RETURN(leaders[0], SingleCluster(all, run));
  record(leaders[0]);
  int chosen = 1;
  for (int k = 2; k <= last; ++k) {
    const int end = choosing ? std::min(last, std::max(kShortestChoice, chosen + (chosen / 2))) : last;
    if (k > end) break;
    RETURN_IF_ERROR(run.Checkpoint(choosing ? "Choosing k" : "Adding centers", k - 1, end));
    ASSIGN_OR_RETURN(leaders, grower.Grow(leaders));
    ASSIGN_OR_RETURN(Solution solution, stand_ins.Polish(leaders, choosing ? Keep::kAssignments : Keep::kCenters, run));
    record(solution);
    if (choosing) {
      ASSIGN_OR_RETURN(steps.back().silhouette, MeanSilhouette(points, options, solution, run));
    }
    const double to_beat = steps[chosen - 1].silhouette.value_or(-2) + (options.cluster_price * (k - chosen));
    if (!choosing || steps.back().silhouette > to_beat) chosen = k;
  }
  ASSIGN_OR_RETURN(Solution solution, Settle(all, steps[chosen - 1].centers, Keep::kAssignments, run));
  solution.iterations = static_cast<int>(steps.size());
  return solution;
}

}  // namespace

absl::StatusOr<Sweep> SweepClusters(const Points& points, const IncrementalOptions& options, Run& run) {
  const Clock::time_point start = Clock::now();
  if (options.candidates < 0) return absl::InvalidArgumentError("The number of candidates must not be negative.");
  const auto most = static_cast<int>(std::sqrt(2 * kMostSweepValues / std::max(1, points.columns())));
  int last = options.clusters;
  if (last == 0) {
    if (options.max_clusters < 2) return absl::InvalidArgumentError("The most clusters to try must be at least 2.");
    RETURN_IF_ERROR(CheckProblem({points, options.weights, 1}));
    last = static_cast<int>(CountDistinctRows(points, options.weights, std::min(options.max_clusters, most)));
  }
  if (last > most) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but a sweep over {} features can keep its centers only up to k = {}. Use kmeans-search.",
                    last, points.columns(), most));
  }
  Sweep sweep;
  ASSIGN_OR_RETURN(Solution solution, Solve({points, options.weights, last}, run, [&](const PackedRows& all) {
                     return RunSweep(points, all, options, last, start, sweep.steps, run);
                   }));
  sweep.clustering = ToClustering(std::move(solution));
  return sweep;
}

}  // namespace akin
