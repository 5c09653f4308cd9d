#include "server/jobs/methods/automatic.h"

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/ensemble/challenge.h"
#include "server/jobs/methods/kmeans.h"

namespace akin {

absl::StatusOr<Findings> RunAuto(const MethodInput& input, const v1::AutoOptions& /*options*/, Run& run) {
  ASSIGN_OR_RETURN(Findings findings, RunKMeansSearch(input, {}, run));
  if (!input.weights.empty()) {
    findings.report.add_notes("auto chose k-means: the rows have weights, which a neighbor graph would ignore.");
    return findings;
  }
  ASSIGN_OR_RETURN(ChallengeOutcome outcome, ChallengeKMeans(input.points(), findings.clustering,
                                                             {input.data.features->cosine(), input.seed}, run));
  findings.report.add_notes("auto chose " + outcome.reason);
  if (outcome.winner) {
    findings.clustering = *std::move(outcome.winner);
    // A sweep holds solutions of k-means, which this result is not one of.
    findings.report.clear_sweep();
    findings.sweep_models.clear();
  }
  return findings;
}

}  // namespace akin
