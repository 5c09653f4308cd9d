#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>

#include "server/engine/core/clustering.h"

namespace akin {

struct ChallengeOptions {
  bool cosine = false;  // As in GraphOptions.
  std::uint64_t seed = 0;
};

struct ChallengeOutcome {
  // Empty if the k-means clusters stand.
  std::optional<Clustering> winner;
  // What was chosen and why, for a person: "k-means: no clustering of the neighbor graph ...".
  std::string reason;
};

// The choice that `auto` makes. Sets spectral clustering and k-means on two layouts against a k-means clustering.
//
// The challengers are fitted to the links from each row to its ten nearest, and have to part a quarter fewer of those.
// Since they can do that by following noise or by making one cluster of nearly all, they also have to reach a higher
// modularity on the links to the twenty nearest, half of which they have not seen. The highest wins.
absl::StatusOr<ChallengeOutcome> ChallengeKMeans(const Points& points, const Clustering& kmeans,
                                                 const ChallengeOptions& options, Run& run);

}  // namespace akin
