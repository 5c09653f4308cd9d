#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <vector>

#include "server/engine/features/pca.h"
#include "server/engine/subspace/memberships.h"
#include "server/engine/subspace/scatter.h"
#include "server/engine/subspace/subspace.h"

// The steps that all subspace methods share: reduce, start, alternate, and finish.
namespace akin {

// Points along their principal axes, without those in which they do not vary.
struct ReducedRows {
  Pca pca;
  FloatMatrix rows;
  Matrix total;  // St.
};

// Checks the options first.
absl::StatusOr<ReducedRows> ReduceForSubspace(const Points& points, const SubspaceOptions& options, Run& run);

int SubspaceDimensions(const SubspaceOptions& options, Eigen::Index columns);

// The initial labels, or else k-means on the first `leading` columns.
absl::StatusOr<Labels> StartingLabels(const FloatMatrix& rows, Eigen::Index leading, const SubspaceOptions& options,
                                      Run& run);

// The best subspace for some clusters, and the objective that the two have together.
struct Subspace {
  Matrix basis;  // Columns of the rows x dimensions.
  double objective = 0;
};
using SubspaceRule = absl::FunctionRef<absl::StatusOr<Subspace>(const ClusterMeans&)>;

struct Alternation {
  Matrix basis;
  Matrix means;  // Not projected.
  std::vector<double> objectives;
};

// The one loop: takes the subspace of the clusters, and improves the clusters in it, until they settle.
absl::StatusOr<Alternation> Alternate(const FloatMatrix& rows, Memberships& memberships, SubspaceRule rule,
                                      int max_rounds, Run& run);

// All but the assignments and the model. `basis` applies to the principal components.
SubspaceClustering DescribeAlternation(const Alternation& found, const Pca& pca, const Matrix& basis);

// The result for an alternation on the principal components of `points`.
absl::StatusOr<SubspaceClustering> FinishLinear(const Points& points, const Pca& pca, const Alternation& found,
                                                Run& run);

}  // namespace akin
