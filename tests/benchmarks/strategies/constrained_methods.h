#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/engine/constraints/constrained_kmeans.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/questions/guided.h"

namespace akin {

// The first ignores the constraints.
inline constexpr std::string_view kConstrainedMethods[] = {"kmeans", "cop-kmeans", "pck-means", "mpck-means", "guided"};

inline absl::StatusOr<Clustering> ClusterWith(std::string_view method, const std::shared_ptr<const Points>& points,
                                              std::span<const PairConstraint> pairs,
                                              const ConstrainedOptions& options) {
  Run run;
  if (method == "cop-kmeans") return CopKMeans(*points, pairs, options, run);
  if (method == "pck-means") return PckMeans(*points, pairs, options, run);
  if (method == "mpck-means") return MpckMeans(*points, pairs, options, run);
  if (method == "kmeans") {
    return KMeans(*points, {.clusters = options.clusters, .seed = options.seed, .restarts = options.restarts}, run);
  }
  std::vector<Answer> answers;
  for (const auto& [left, right, same] : pairs)
    answers.push_back({left, right, same ? Verdict::kSame : Verdict::kDifferent});
  return ClusterByAnswers(points, answers, {.clusters = options.clusters, .seed = options.seed}, run);
}

}  // namespace akin
