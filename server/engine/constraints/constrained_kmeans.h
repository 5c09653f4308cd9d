#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>

#include "server/engine/constraints/constraint.h"
#include "server/engine/core/clustering.h"

// k-means under must-links and cannot-links. A row that no constraint names belongs to its nearest center, as does
// every row that the model places. There are fewer clusters than asked for only if the constraints leave one empty.
//
// Each returns INVALID_ARGUMENT for options or constraints that do not fit the data, and CANCELLED if `run` is stopped.
namespace akin {

struct ConstrainedOptions {
  int clusters = 8;
  std::uint64_t seed = 0;
  // The best is returned. Starts alternate between the means of groups that are known to differ, and plain k-means.
  int restarts = 4;
  int max_iterations = 300;
  // If not empty, the one start: clusters x columns.
  Matrix initial_centers;
  // Scales what a broken constraint costs. CopKMeans breaks none.
  double penalty = 1;
  // For CopKMeans: the most steps, each a look at one cannot-link or cluster, of a search for labels that break
  // nothing.
  std::int64_t search_steps = 200'000'000;
};

// Minimizes the sum of squares among clusterings that break no constraint (Wagstaff et al., 2001). If there is none,
// INVALID_ARGUMENT names the clash. RESOURCE_EXHAUSTED means that `search_steps` did not decide whether there is one.
absl::StatusOr<Clustering> CopKMeans(const Points& points, std::span<const PairConstraint> constraints,
                                     const ConstrainedOptions& options, Run& run);

// Minimizes the sum of squares plus, for each broken constraint, `penalty` times the rows' mean squared distance from
// their mean (Basu et al., 2004).
absl::StatusOr<Clustering> PckMeans(const Points& points, std::span<const PairConstraint> constraints,
                                    const ConstrainedOptions& options, Run& run);

// Also learns a weight for each column (Bilenko et al., 2004, with one diagonal metric). A broken must-link costs
// `penalty` times its squared length; a broken cannot-link, times what that falls short of the data's squared diameter.
// The objective is measured in the learned metric.
absl::StatusOr<Clustering> MpckMeans(const Points& points, std::span<const PairConstraint> constraints,
                                     const ConstrainedOptions& options, Run& run);

}  // namespace akin
