#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "server/engine/core/clustering.h"
#include "server/engine/hubness/hubness.h"

namespace akin {

// How a cluster gets its prototype in each round (Tomasev, Radovanovic, Mladenic and Ivanovic, 2014).
enum class HubMethod : std::uint8_t {
  // Its member with the most occurrences.
  kKHubs,
  // In round t, the same with probability t / `annealing_rounds`, and otherwise a member drawn in proportion to its
  // squared occurrences.
  kHpc,
  // As kHpc, with the mean in place of the member with the most.
  kHpkm,
  // As kHpkm, but outliers have no say, and each cluster weighs the features (Jenneth and Thangavel).
  kWeightedHubs,
};

struct HubOptions {
  HubMethod method = HubMethod::kHpkm;
  int clusters = 8;
  std::uint64_t seed = 0;
  int neighbors = kUsualHubNeighbors;
  // Whether occurrences are counted anew in each round, among the members of each cluster.
  bool local = false;
  int annealing_rounds = 20;
  int max_rounds = 100;
  // Runs from different k-means++ starts, of which the one with the least objective is returned.
  int restarts = 1;
};

// Each row belongs to its nearest prototype. The objective is the unweighted sum of squares about the clusters' means.
struct HubClustering : Clustering {
  Matrix prototypes;
  // For kWeightedHubs: clusters x features. A cluster's weights sum to 1, and a constant feature has none.
  Matrix weights;
  Hubness hubness;
};

// Stops when the clusters repeat, as they may in a cycle. Returns INVALID_ARGUMENT for options that do not fit the
// data, and CANCELLED if `run` is stopped.
absl::StatusOr<HubClustering> ClusterByHubs(const Points& points, const HubOptions& options, Run& run);

}  // namespace akin
