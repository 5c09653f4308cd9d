#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "server/engine/core/clustering.h"
#include "server/engine/graph/graph_sample.h"

namespace akin {

struct ConsensusOptions {
  int clusters = 8;
  int members = 30;
  GraphOptions graph;
};

struct ConsensusClustering : Clustering {
  // The mean normalized mutual information of the members with the consensus.
  double agreement = 0;
};

// The clusters that an ensemble agrees on. Its members are runs of k-means, for k to 2k clusters, on the rows
// themselves, on their spectral embedding and on their layout in turn.
absl::StatusOr<ConsensusClustering> Consensus(const Points& points, const ConsensusOptions& options, Run& run);

// A column for each cluster of each member, with a 1 for the rows in it. The product of two rows counts the members
// that put them together, so k-means on these cuts the co-association matrix without building it.
SparsePoints Memberships(std::span<const Labels> members);

}  // namespace akin
