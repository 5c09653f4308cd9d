#include "server/engine/subspace/subspace.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/product.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/subspace/alternation.h"

namespace akin {
namespace {

absl::Status CheckRidge(double ridge) {
  if (ridge > 0 && ridge <= 1e6) return absl::OkStatus();
  return absl::InvalidArgumentError("The ridge must be above 0, and at most 1e6.");
}

// The leading solutions of `between` q = value x (`metric` + `ridge` I) q, each of length 1 in that metric.
Eigenpairs Discriminants(const Matrix& between, const Matrix& metric, double ridge, int dimensions) {
  const Eigenpairs axes = SymmetricEigenpairs(metric);
  const Eigen::VectorXd scales = (axes.values.array().max(0) + std::max(ridge, 1e-60)).rsqrt();
  const Matrix whitening = axes.vectors * scales.asDiagonal();
  const Eigenpairs pairs = SymmetricEigenpairs(Product(whitening, Product(between, whitening), Transposed::kLeft));
  return {pairs.values.head(dimensions).cwiseMax(0), Product(whitening, pairs.vectors.leftCols(dimensions))};
}

// The orthonormal Q with the least tr Q' `cost` Q.
Subspace CheapestSubspace(const Matrix& cost, int dimensions) {
  const Eigenpairs pairs = SymmetricEigenpairs(-cost);
  return {pairs.vectors.leftCols(dimensions), -pairs.values.head(dimensions).sum()};
}

absl::StatusOr<Alternation> AlternateWithKMeans(const ReducedRows& data, const SubspaceOptions& options,
                                                SubspaceRule rule, Run& run) {
  ASSIGN_OR_RETURN(Labels start,
                   StartingLabels(data.rows, SubspaceDimensions(options, data.rows.cols()), options, run));
  return Alternate(data.rows, *HardMemberships(std::move(start), options), rule, options.max_rounds, run);
}

// The means of k clusters lift k - 1 variances above the rest. Gaps among those below the average do not count.
absl::StatusOr<int> ClustersFromSpectrum(const Points& points, std::uint64_t seed, Run& run) {
  ASSIGN_OR_RETURN(const Pca pca, FitPca(points, {.components = 100, .seed = seed}, run));
  if (pca.total_variance == 0) return 1;
  const double average = pca.total_variance / static_cast<double>(std::min<RowIndex>(points.rows(), points.columns()));
  const Eigen::VectorXd& variances = pca.variances;
  int last = 0;
  for (int i = 1; i + 1 < variances.size() && variances[i] > average; ++i) {
    if (variances[i] / variances[i + 1] > variances[last] / variances[last + 1]) last = i;
  }
  return last + 2;
}

}  // namespace

absl::StatusOr<SubspaceClustering> Adr(const Points& points, const SubspaceOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const ReducedRows data, ReduceForSubspace(points, options, run));
  const auto rows = static_cast<double>(points.rows());
  const auto rule = [&](const ClusterMeans& clusters) -> absl::StatusOr<Subspace> {
    return Subspace{SpanOfCenters(clusters.means), rows * (data.pca.total_variance - clusters.Between().trace())};
  };
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithKMeans(data, options, rule, run));
  const Matrix centers =
      Product(found.means, Matrix(data.pca.axes.cast<double>()), Transposed::kRight).rowwise() + data.pca.mean;
  ASSIGN_OR_RETURN(const CenterClustering full,
                   KMeans(points, {.clusters = options.clusters, .initial_centers = centers}, run));
  SubspaceClustering result{full, data.pca.mean, SpanOfCenters(full.centers), found.objectives};
  result.iterations = static_cast<int>(found.objectives.size());
  return result;
}

absl::StatusOr<SubspaceClustering> LdaKMeans(const Points& points, const LdaKMeansOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckRidge(options.ridge));
  ASSIGN_OR_RETURN(const ReducedRows data, ReduceForSubspace(points, options.subspace, run));
  const int dimensions = SubspaceDimensions(options.subspace, data.rows.cols());
  std::optional<double> ridge;  // Set once: if it moved, so would the objective.
  const auto rule = [&](const ClusterMeans& clusters) -> absl::StatusOr<Subspace> {
    const Matrix between = clusters.Between();
    const Matrix within = data.total - between;
    if (!ridge) ridge = options.ridge * std::max(within.diagonal().mean(), 1e-6 * data.total.diagonal().mean());
    const Eigenpairs pairs = Discriminants(between, within, *ridge, dimensions);
    return Subspace{pairs.vectors, -pairs.values.array().log1p().sum()};
  };
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithKMeans(data, options.subspace, rule, run));
  return FinishLinear(points, data.pca, found, run);
}

absl::StatusOr<SubspaceClustering> LdaKMeans(const ConstRef<float>& rows, LdaKMeansOptions options, Run& run) {
  if (options.subspace.components == 0) options.subspace.components = static_cast<int>(rows.cols());
  return LdaKMeans(DensePoints<float>(rows), options, run);
}

absl::StatusOr<SubspaceClustering> Dca(const Points& points, const LdaKMeansOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckRidge(options.ridge));
  const SubspaceOptions& subspace = options.subspace;
  ASSIGN_OR_RETURN(const ReducedRows data, ReduceForSubspace(points, subspace, run));
  const int dimensions = SubspaceDimensions(subspace, data.rows.cols());
  const auto rule = [&](const ClusterMeans& clusters) -> absl::StatusOr<Subspace> {
    const double ridge = options.ridge * data.total.diagonal().mean();
    const Eigenpairs pairs = Discriminants(clusters.Between(), data.total, ridge, dimensions);
    return Subspace{pairs.vectors, -pairs.values.sum()};
  };
  ASSIGN_OR_RETURN(const Labels start, StartingLabels(data.rows, dimensions, subspace, run));
  ASSIGN_OR_RETURN(const Alternation found,
                   Alternate(data.rows, *SoftMemberships(start, subspace.clusters), rule, subspace.max_rounds, run));
  return FinishLinear(points, data.pca, found, run);
}

absl::StatusOr<SubspaceClustering> Asi(const Points& points, SubspaceOptions options, Run& run) {
  if (options.clusters == 0) {
    ASSIGN_OR_RETURN(options.clusters, ClustersFromSpectrum(points, options.seed, run));
  }
  if (options.components == 0) options.components = std::clamp(std::max(options.clusters, options.dimensions), 1, 1000);
  ASSIGN_OR_RETURN(const ReducedRows data, ReduceForSubspace(points, options, run));
  const auto rule = [&](const ClusterMeans& clusters) -> absl::StatusOr<Subspace> {
    return CheapestSubspace(data.total - clusters.Between(), SubspaceDimensions(options, data.rows.cols()));
  };
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithKMeans(data, options, rule, run));
  return FinishLinear(points, data.pca, found, run);
}

absl::StatusOr<SubspaceClustering> DiscriminativeEmbedded(const Points& points, const EmbeddedOptions& options,
                                                          Run& run) {
  if (std::isnan(options.lambda) || options.lambda < 0 || options.lambda > 1e12) {
    return absl::InvalidArgumentError("lambda must be from 0 to 1e12.");
  }
  ASSIGN_OR_RETURN(const ReducedRows data, ReduceForSubspace(points, options.subspace, run));
  const auto rule = [&](const ClusterMeans& clusters) -> absl::StatusOr<Subspace> {
    return CheapestSubspace((options.lambda * (data.total - clusters.Between())) - data.total,
                            SubspaceDimensions(options.subspace, data.rows.cols()));
  };
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithKMeans(data, options.subspace, rule, run));
  return FinishLinear(points, data.pca, found, run);
}

}  // namespace akin
