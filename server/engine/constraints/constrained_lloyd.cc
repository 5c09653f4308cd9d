#include "server/engine/constraints/constrained_lloyd.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/constraints/coloring.h"
#include "server/engine/constraints/relabelling.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/lloyd.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/seeding.h"

namespace akin {
namespace {

// As in KMeansOptions.
constexpr double kTolerance = 1e-4;
// For each constraint.
constexpr std::int64_t kShortSearchSteps = 200;

class ConstrainedLloyd {
 public:
  ConstrainedLloyd(const PackedRows& packed, const ConstraintGraph& graph, std::vector<double> penalties,
                   const ConstrainedOptions& options, double variance)
      : packed_(packed),
        graph_(graph),
        penalties_(std::move(penalties)),
        options_(options),
        least_shift_(kTolerance * variance / packed.columns()),
        dense_nodes_(packed.shape().sparse ? Matrix() : packed.Rows(graph.rows())) {}

  absl::StatusOr<ConstrainedFit> BestOfRestarts(Run& run) const {
    Run quiet = run.Quiet();
    std::optional<ConstrainedFit> best;
    for (int restart = 0; restart < options_.restarts; ++restart) {
      RETURN_IF_ERROR(run.Checkpoint("Clustering under constraints", restart, options_.restarts));
      Random random = Random(options_.seed).Fork(restart);
      const bool plain = restart % 2 == 1;
      ConstrainedFit start;
      ASSIGN_OR_RETURN(start.centers,
                       SeedCenters(packed_, plain ? Matrix() : NeighborhoodMeans(), options_.clusters, random, quiet));
      Partition partition(packed_, options_.clusters);
      if (plain) {
        RETURN_IF_ERROR(
            Lloyd(partition, start.centers, {.iterations = options_.max_iterations, .shift = least_shift_}, quiet)
                .status());
      }
      // If some constraints are wrong, labels that keep them all are a poor start, so every other two starts do not.
      if (!penalties_.empty() && restart % 4 >= 2) start.labels = NearestLabels(NodeCosts(start.centers));
      absl::StatusOr<ConstrainedFit> fit = Descend(partition, std::move(start), random, quiet);
      if (best && absl::IsResourceExhausted(fit.status())) break;
      RETURN_IF_ERROR(fit.status());
      if (!best || fit->objective() < best->objective()) best = *std::move(fit);
    }
    return *std::move(best);
  }

  absl::StatusOr<ConstrainedFit> Descend(Partition& partition, ConstrainedFit fit, Random random, Run& run) const {
    if (fit.labels.empty()) {
      ASSIGN_OR_RETURN(fit.labels, FirstLabels(NodeCosts(fit.centers), random, run));
    }
    int refills_left = 2 * options_.clusters;
    bool settled = false;
    for (int iteration = 0;; ++iteration) {
      partition.Assign(fit.centers, run);
      RETURN_IF_ERROR(run.Checkpoint("Moving centers", iteration, options_.max_iterations));
      const Matrix costs = NodeCosts(fit.centers);
      const bool relabelled = ImproveLabels(graph_, costs, penalties_, fit.labels);
      fit.sums = SumsWith(partition, fit.labels);
      if ((settled && !relabelled) || iteration == options_.max_iterations) {
        fit.iterations += iteration;
        Measure(costs, fit);
        return fit;
      }
      settled = MoveCenters(fit) <= least_shift_;
      const auto empty = std::ranges::find(fit.sums.members, 0);
      if (empty != fit.sums.members.end() && refills_left-- > 0) {
        fit.centers.row(empty - fit.sums.members.begin()) = WorstServed(fit);
        settled = false;
      }
    }
  }

 private:
  Eigen::RowVectorXd MeanOf(std::span<const int> nodes) const {
    Eigen::RowVectorXd mean = Eigen::RowVectorXd::Zero(packed_.columns());
    for (const int node : nodes)
      packed_.AddRow(graph_.rows()[node], 1 / static_cast<double>(nodes.size()), mean.data());
    return mean;
  }

  // Of large components that are all known to differ.
  Matrix NeighborhoodMeans() const {
    std::vector<int> sizes;
    for (const std::vector<int>& component : graph_.components()) sizes.push_back(static_cast<int>(component.size()));
    if (sizes.empty()) return {};
    const int largest = static_cast<int>(std::ranges::max_element(sizes) - sizes.begin());
    const std::vector<int> clique = GreedyClique(graph_.parted(), largest, sizes, options_.clusters);
    Matrix means(clique.size(), packed_.columns());
    for (RowIndex i = 0; i < means.rows(); ++i) means.row(i) = MeanOf(graph_.components()[clique[i]]);
    return means;
  }

  // Squared distances, nodes x centers.
  Matrix NodeCosts(const Matrix& centers) const {
    if (dense_nodes_.size() > 0) return SquaredDistances(dense_nodes_, centers);
    const Eigen::VectorXd lengths = centers.rowwise().squaredNorm();
    Matrix costs(graph_.nodes(), centers.rows());
    ParallelFor(centers.rows(), [&](RowIndex center) {
      const MeanView mean{.sum = centers.row(center).data(), .squared_length = lengths[center]};
      for (int node = 0; node < graph_.nodes(); ++node)
        costs(node, center) = packed_.Distance(graph_.rows()[node], mean);
    });
    return costs;
  }

  Labels NearestLabels(const Matrix& costs) const {
    Labels labels(graph_.nodes());
    for (int node = 0; node < graph_.nodes(); ++node) costs.row(node).minCoeff(&labels[node]);
    return labels;
  }

  // Labels that break nothing. Local search alone seldom finds those, so they are worth a short search even where
  // constraints may be broken.
  absl::StatusOr<Labels> FirstLabels(const Matrix& costs, Random random, const Run& run) const {
    const bool breakable = !penalties_.empty();
    const std::int64_t steps = breakable ? kShortSearchSteps * std::ssize(penalties_) : options_.search_steps;
    ASSIGN_OR_RETURN(const Coloring coloring,
                     ColorGraph(graph_.parted(), graph_.SumByComponent(costs), steps, random, run));
    if (breakable && coloring.outcome != Coloring::Outcome::kColored) return NearestLabels(costs);
    if (coloring.outcome == Coloring::Outcome::kImpossible) {
      return graph_.TooFewClusters(coloring.clash, options_.clusters);
    }
    if (coloring.outcome == Coloring::Outcome::kUndecided) {
      return absl::ResourceExhaustedError(
          fmt::format("A search of {} steps neither found {} clusters that keep every constraint nor ruled them out. "
                      "Raise search_steps or k, or use pck-means, which may break some.",
                      options_.search_steps, options_.clusters));
    }
    Labels labels(graph_.nodes());
    for (int node = 0; node < graph_.nodes(); ++node) labels[node] = coloring.colors[graph_.component_of(node)];
    return labels;
  }

  // The partition has every row with its nearest center. Few of the nodes are elsewhere.
  ClusterSums SumsWith(const Partition& partition, const Labels& labels) const {
    ClusterSums sums = partition.sums();
    for (int node = 0; node < graph_.nodes(); ++node) {
      const RowIndex row = graph_.rows()[node];
      if (partition.labels()[row] == labels[node]) continue;
      sums.Add(packed_, row, -1, partition.labels()[row]);
      sums.Add(packed_, row, 1, labels[node]);
    }
    return sums;
  }

  // Returns the sum of the squared shifts.
  static double MoveCenters(ConstrainedFit& fit) {
    const Matrix before = fit.centers;
    for (RowIndex cluster = 0; cluster < before.rows(); ++cluster) {
      if (fit.sums.members[cluster] > 0)
        fit.centers.row(cluster) = fit.sums.values.row(cluster) / fit.sums.weights[cluster];
    }
    return (fit.centers - before).squaredNorm();
  }

  // The squared distance of each row to its nearest center, and 0 for the nodes.
  Eigen::ArrayXd FreeDistances(const Matrix& centers) const {
    Eigen::ArrayXd distances = NearestDistances(packed_, centers);
    for (const RowIndex row : graph_.rows()) distances[row] = 0;
    return distances;
  }

  // The free row, or else the mean of the component, that would gain most from a center of its own.
  Eigen::RowVectorXd WorstServed(const ConstrainedFit& fit) const {
    RowIndex farthest = 0;
    double most = FreeDistances(fit.centers).maxCoeff(&farthest);
    Eigen::RowVectorXd worst = packed_.Row(farthest);
    if (most > 0) return worst;
    for (const std::vector<int>& component : graph_.components()) {
      const Eigen::RowVectorXd mean = MeanOf(component);
      const double gain =
          static_cast<double>(component.size()) * (mean - fit.centers.row(fit.labels[component[0]])).squaredNorm();
      if (gain > most) worst = mean;
      most = std::max(most, gain);
    }
    return worst;
  }

  void Measure(const Matrix& costs, ConstrainedFit& fit) const {
    fit.sum_of_squares = FreeDistances(fit.centers).sum();
    for (int node = 0; node < graph_.nodes(); ++node) fit.sum_of_squares += costs(node, fit.labels[node]);
    fit.penalties = 0;
    for (std::size_t i = 0; i < penalties_.size(); ++i) {
      if (graph_.constraints()[i].BrokenBy(fit.labels)) fit.penalties += penalties_[i];
    }
    fit.confidence = NodeConfidence(graph_, costs, fit.labels);
  }

  const PackedRows& packed_;
  const ConstraintGraph& graph_;
  std::vector<double> penalties_;
  const ConstrainedOptions& options_;
  double least_shift_;
  Matrix dense_nodes_;
};

}  // namespace

absl::StatusOr<ConstrainedFit> FitConstrained(const Points& points, const ConstraintGraph& graph, Pricing pricing,
                                              const ConstrainedFit& start, const ConstrainedOptions& options,
                                              Run& run) {
  ConstrainedFit fit;
  const auto solve = [&](const PackedRows& packed) -> absl::StatusOr<Solution> {
    ASSIGN_OR_RETURN(const Solution single, SingleCluster(packed, run));
    const double variance = single.objective / static_cast<double>(packed.rows());
    const ConstrainedLloyd lloyd(packed, graph, pricing(packed, variance), options, variance);
    if (start.centers.size() == 0) {
      ASSIGN_OR_RETURN(fit, lloyd.BestOfRestarts(run));
    } else {
      Partition partition(packed, options.clusters);
      ASSIGN_OR_RETURN(fit, lloyd.Descend(partition, start, Random(options.seed), run));
    }
    return Solution{.centers = fit.centers,
                    .weights = Eigen::VectorXd::Map(fit.sums.weights.data(), options.clusters),
                    .objective = fit.sum_of_squares};
  };
  RETURN_IF_ERROR(Solve({.points = points, .clusters = options.clusters}, run, solve).status());
  return fit;
}

}  // namespace akin
