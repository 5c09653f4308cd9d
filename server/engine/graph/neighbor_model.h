#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "server/engine/core/clustering.h"
#include "server/engine/graph/graph_sample.h"

namespace akin {

// Parameters::kind of a saved neighbor model.
inline constexpr std::string_view kNeighborModelKind = "neighbors";

// Clusters all the points from the labels of the sample's nodes. The model gives a row the cluster that its ten nearest
// nodes vote for, each with the inverse of its squared distance, so a node keeps its own. The confidence is that
// cluster's lead among the ten.
absl::StatusOr<Clustering> SpreadLabels(const Points& points, const GraphSample& sample, const Labels& labels,
                                        Run& run);

absl::StatusOr<std::shared_ptr<const Model>> LoadNeighborModel(const Parameters& parameters);

// The weight in a vote of each neighbor of `row`. They sum to 1.
Eigen::RowVectorXf VoteWeights(const Neighbors& neighbors, RowIndex row);

}  // namespace akin
