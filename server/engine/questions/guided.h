#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <vector>

#include "server/engine/constraints/constraint.h"
#include "server/engine/questions/question_loop.h"

namespace akin {

struct GuidedClustering : Clustering {
  // Whether the answers were scattered, so that PCK-means took the place of the loop's model.
  bool scattered = false;
};

// Clusters by the question loop's model, given all answers at once. That model learns from neighborhoods, which pairs
// drawn here and there do not form. Those go to PCK-means, and are INVALID_ARGUMENT if the number of clusters is
// unknown.
absl::StatusOr<GuidedClustering> ClusterByAnswers(const std::shared_ptr<const Points>& points,
                                                  std::span<const Answer> answers, const QuestionLoopOptions& options,
                                                  Run& run);

// Without the skips.
std::vector<PairConstraint> AsConstraints(std::span<const Answer> answers);

}  // namespace akin
