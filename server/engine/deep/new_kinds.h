#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "server/engine/deep/training_set.h"

namespace akin {

struct NewKindsOptions {
  int old_clusters = 0;
  // The number of groups to return. Negative lets the graph decide, up to `most`.
  int wanted = -1;
  int most = 0;
  RowIndex fewest_nodes = 15;
  std::uint64_t seed = 0;
};

// Finds the groups of new nodes that fit no old cluster, largest first. The first `old_nodes` of the set are old, and
// `labels` has the cluster that the old model gives each node.
//
// More rows of a known kind mingle with the old ones, however many they are. So a new node is a stranger if far fewer
// old nodes are around it than are around the old members of its cluster. Linked strangers form a group, which is cut
// wherever it holds together much more loosely than the old clusters do. There is at least one old node.
absl::StatusOr<std::vector<Nodes>> FindNewKinds(const TrainingSet& set, RowIndex old_nodes, const Labels& labels,
                                                const NewKindsOptions& options, Run& run);

}  // namespace akin
