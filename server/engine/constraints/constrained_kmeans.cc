#include "server/engine/constraints/constrained_kmeans.h"

#include <cmath>
#include <functional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/constraints/constrained_lloyd.h"
#include "server/engine/constraints/metric_learner.h"
#include "server/engine/constraints/metric_model.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/problem.h"

namespace akin {
namespace {

constexpr int kMostMetricRounds = 15;
// The metric has settled once no scale changes by more than this share.
constexpr double kSettledScales = 0.01;

absl::StatusOr<ConstraintGraph> CheckAndLink(const Points& points, std::span<const PairConstraint> constraints,
                                             const ConstrainedOptions& options) {
  RETURN_IF_ERROR(CheckProblem({.points = points, .clusters = options.clusters}));
  if (options.restarts < 1) return absl::InvalidArgumentError("The number of restarts must be at least 1.");
  if (options.max_iterations < 1) return absl::InvalidArgumentError("The number of iterations must be at least 1.");
  if (options.search_steps < 1) return absl::InvalidArgumentError("The number of search steps must be at least 1.");
  if (std::isnan(options.penalty) || options.penalty < 0 || options.penalty > 1e6) {
    return absl::InvalidArgumentError("The penalty must be a number from 0 to 1000000.");
  }
  const Matrix& initial = options.initial_centers;
  if (initial.size() > 0 && (initial.rows() != options.clusters || initial.cols() != points.columns())) {
    return absl::InvalidArgumentError("There must be one initial center for each cluster, as wide as the data.");
  }
  return ConstraintGraph::Of(constraints, points.rows());
}

// Labels every row, and leaves out the clusters that none is in.
absl::StatusOr<Clustering> Finish(const Points& points, const ConstraintGraph& graph, const ConstrainedFit& fit,
                                  const std::function<std::shared_ptr<const Model>(Matrix)>& make_model, Run& run) {
  std::vector<int> kept;
  Labels renumbered;
  for (int cluster = 0; cluster < fit.centers.rows(); ++cluster) {
    renumbered.push_back(static_cast<int>(kept.size()));
    if (fit.sums.members[cluster] > 0) kept.push_back(cluster);
  }
  Clustering clustering{.clusters = static_cast<int>(kept.size()),
                        .objective = fit.objective(),
                        .iterations = fit.iterations,
                        .model = make_model(fit.centers(kept, Eigen::all))};
  ASSIGN_OR_RETURN(clustering.assignments, clustering.model->Place(points, run));
  for (int node = 0; node < graph.nodes(); ++node) {
    clustering.assignments.labels[graph.rows()[node]] = renumbered[fit.labels[node]];
    clustering.assignments.confidence[graph.rows()[node]] = fit.confidence[node];
  }
  return clustering;
}

absl::StatusOr<Clustering> ClusterAtPrices(const Points& points, const ConstraintGraph& graph, Pricing pricing,
                                           const ConstrainedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const ConstrainedFit fit,
                   FitConstrained(points, graph, pricing, {.centers = options.initial_centers}, options, run));
  return Finish(points, graph, fit, MakeCenterModel, run);
}

}  // namespace

absl::StatusOr<Clustering> CopKMeans(const Points& points, std::span<const PairConstraint> constraints,
                                     const ConstrainedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const ConstraintGraph graph, CheckAndLink(points, constraints, options));
  RETURN_IF_ERROR(graph.CheckConsistent());
  const auto unbreakable = [](const PackedRows& /*packed*/, double /*variance*/) { return std::vector<double>(); };
  return ClusterAtPrices(points, graph, unbreakable, options, run);
}

absl::StatusOr<Clustering> PckMeans(const Points& points, std::span<const PairConstraint> constraints,
                                    const ConstrainedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const ConstraintGraph graph, CheckAndLink(points, constraints, options));
  const auto flat = [&](const PackedRows& /*packed*/, double variance) {
    return std::vector<double>(constraints.size(), options.penalty * variance);
  };
  return ClusterAtPrices(points, graph, flat, options, run);
}

absl::StatusOr<Clustering> MpckMeans(const Points& points, std::span<const PairConstraint> constraints,
                                     const ConstrainedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const ConstraintGraph graph, CheckAndLink(points, constraints, options));
  MetricLearner metric(points, graph, options.penalty, run);
  const Eigen::RowVectorXd& scales = metric.scales();
  const auto by_length = [&](const PackedRows& packed, double /*variance*/) { return metric.Price(packed); };
  ConstrainedFit fit;
  if (options.initial_centers.size() > 0) fit.centers = options.initial_centers * scales.asDiagonal();
  Run quiet = run.Quiet();
  for (int round = 1;; ++round) {
    RETURN_IF_ERROR(run.Checkpoint("Learning the metric", round - 1, kMostMetricRounds));
    ASSIGN_OR_RETURN(fit, FitConstrained(StretchedPoints(points, scales), graph, by_length, fit, options, quiet));
    const Eigen::RowVectorXd best = metric.BestScales(fit);
    const Eigen::RowVectorXd change = (scales.array() > 0).select(best.cwiseQuotient(scales), 1);
    if (round == kMostMetricRounds || (change.array() - 1).abs().maxCoeff() < kSettledScales) break;
    fit.centers *= change.asDiagonal();
    metric.set_scales(best);
  }
  const auto make_model = [&](Matrix centers) { return MakeMetricModel(scales, std::move(centers)); };
  return Finish(points, graph, fit, make_model, run);
}

}  // namespace akin
