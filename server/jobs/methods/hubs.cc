#include "server/jobs/methods/hubs.h"

#include "proto/status/macros.h"
#include "server/jobs/methods/feature_weights.h"
#include "server/results/hubness_report.h"

namespace akin {

absl::StatusOr<Findings> RunHubMethod(HubMethod method, const MethodInput& input, const v1::HubOptions& options,
                                      Run& run) {
  HubOptions hubs{.method = method, .clusters = input.clusters, .seed = input.seed, .local = options.local()};
  if (options.has_neighbors()) hubs.neighbors = options.neighbors();
  if (options.has_annealing_rounds()) hubs.annealing_rounds = options.annealing_rounds();
  if (options.has_max_iterations()) hubs.max_rounds = options.max_iterations();
  if (options.has_restarts()) hubs.restarts = options.restarts();
  ASSIGN_OR_RETURN(const HubClustering found, ClusterByHubs(input.points(), hubs, run));
  Findings findings;
  findings.clustering = static_cast<const Clustering&>(found);
  ASSIGN_OR_RETURN(*findings.report.mutable_hubness(),
                   MakeHubnessReport(input.points(), found.hubness, found.assignments.labels, found.clusters, run));
  if (found.weights.size() > 0) {
    findings.feature_weights = DescribeFeatureWeights(input, found.weights.transpose(), found.weights.colwise().sum());
  }
  return findings;
}

}  // namespace akin
