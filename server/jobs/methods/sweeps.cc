#include "server/jobs/methods/sweeps.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/engine/features/selection.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/incremental.h"

namespace akin {
namespace {

void ExplainChoice(const Sweep& sweep, int max_clusters, v1::Result& report) {
  constexpr double kWeakSilhouette = 0.25;
  const int chosen = sweep.clustering.clusters;
  if (chosen == 1) return report.add_notes("Chose k = 1, because all rows are the same.");
  const double silhouette = sweep.steps[chosen - 1].silhouette.value_or(0);
  report.add_notes(
      fmt::format("Chose k = {}: of k = 2 to {}, its silhouette ({:.2f}) is the best for its number of clusters.",
                  chosen, sweep.steps.size(), silhouette));
  if (silhouette < kWeakSilhouette)
    report.add_notes("That is low: the clusters overlap, and another k may do as well.");
  if (chosen == max_clusters) report.add_notes("It is also the last that was tried, so a higher k may do better.");
}

absl::StatusOr<Findings> FindBySweep(const MethodInput& input, IncrementalOptions options, Run& run) {
  options.clusters = input.clusters;
  options.seed = input.seed;
  options.weights = input.weights;
  // Among words there is always a smaller topic to split off.
  constexpr double kPriceOfATopic = 0.004;
  const auto has_terms = [](const Column& column) { return column.type == ColumnType::kText || HoldsCounts(column); };
  if (std::ranges::any_of(input.data.features->inputs(), has_terms)) options.cluster_price = kPriceOfATopic;
  ASSIGN_OR_RETURN(Sweep sweep, SweepClusters(input.points(), options, run));
  Findings findings;
  if (input.clusters == 0) ExplainChoice(sweep, options.max_clusters, findings.report);
  for (SweepStep& step : sweep.steps) {
    v1::SweepStep& reported = *findings.report.add_sweep();
    reported.set_clusters(static_cast<int>(step.centers.rows()));
    reported.set_objective(step.objective);
    reported.set_distance_evaluations(step.evaluations);
    reported.set_seconds(step.seconds);
    if (step.silhouette) reported.set_silhouette(*step.silhouette);
    findings.sweep_models.push_back(MakeCenterModel(std::move(step.centers)));
  }
  findings.clustering = std::move(sweep.clustering);
  return findings;
}

template <typename Message>
IncrementalOptions ReadIncrementalOptions(IncrementalMethod method, const Message& message) {
  IncrementalOptions options{.method = method, .candidates = message.candidates()};
  if (message.has_max_clusters()) options.max_clusters = message.max_clusters();
  return options;
}

Starter ToStarter(v1::DcIncrementalOptions::Starter starter) {
  switch (starter) {
    case v1::DcIncrementalOptions::STARTER_GENETIC:
      return Starter::kGenetic;
    case v1::DcIncrementalOptions::STARTER_PARTICLE_SWARM:
      return Starter::kParticleSwarm;
    case v1::DcIncrementalOptions::STARTER_ANT_COLONY:
      return Starter::kAntColony;
    case v1::DcIncrementalOptions::STARTER_BEE_COLONY:
      return Starter::kBeeColony;
    case v1::DcIncrementalOptions::STARTER_CUCKOO:
      return Starter::kCuckoo;
    default:
      return Starter::kRows;
  }
}

}  // namespace

absl::StatusOr<Findings> RunGlobalKMeans(const MethodInput& input, const v1::GlobalKMeansOptions& options, Run& run) {
  return FindBySweep(input, ReadIncrementalOptions(IncrementalMethod::kGlobal, options), run);
}

absl::StatusOr<Findings> RunModifiedGlobalKMeans(const MethodInput& input, const v1::GlobalKMeansOptions& options,
                                                 Run& run) {
  return FindBySweep(input, ReadIncrementalOptions(IncrementalMethod::kModifiedGlobal, options), run);
}

absl::StatusOr<Findings> RunDcIncremental(const MethodInput& input, const v1::DcIncrementalOptions& options, Run& run) {
  IncrementalOptions incremental = ReadIncrementalOptions(IncrementalMethod::kDifferenceOfConvex, options);
  incremental.starter = ToStarter(options.starter());
  return FindBySweep(input, incremental, run);
}

absl::StatusOr<Findings> WithClustersChosen(const MethodInput& input, int clusters, Run& run,
                                            absl::FunctionRef<absl::StatusOr<CenterClustering>(int)> method) {
  Findings findings;
  if (clusters == 0) {
    ASSIGN_OR_RETURN(findings, FindBySweep(input, {.method = IncrementalMethod::kGlobal, .candidates = 3}, run));
    clusters = findings.clustering.clusters;
  }
  ASSIGN_OR_RETURN(findings.clustering, method(clusters));
  if (!findings.sweep_models.empty()) {
    findings.report.mutable_sweep(clusters - 1)->set_objective(findings.clustering.objective);
    findings.sweep_models[clusters - 1] = findings.clustering.model;
  }
  return findings;
}

}  // namespace akin
