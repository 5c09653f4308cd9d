#include "server/engine/subspace/alternation.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/product.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/subspace/subspace_model.h"

namespace akin {
namespace {

constexpr int kUsualComponents = 50;
constexpr int kMostComponents = 1000;
// A smaller share of the largest variance is the rounding of floats.
constexpr double kNullVariance = 1e-11;

absl::Status CheckSubspaceOptions(const Points& points, const SubspaceOptions& options) {
  if (options.components < 0 || options.components > kMostComponents) {
    return absl::InvalidArgumentError(
        fmt::format("The number of components must be from 1 to {}, not {}.", kMostComponents, options.components));
  }
  if (options.dimensions < 0) return absl::InvalidArgumentError("The number of dimensions must not be negative.");
  if (options.max_rounds < 1) return absl::InvalidArgumentError("The number of rounds must be at least 1.");
  if (options.restarts < 1) return absl::InvalidArgumentError("The number of restarts must be at least 1.");
  const Labels& labels = options.initial_labels;
  const auto known = [&](int label) { return label >= 0 && label < options.clusters; };
  if (!labels.empty() && (std::ssize(labels) != points.rows() || !std::ranges::all_of(labels, known))) {
    return absl::InvalidArgumentError("The initial labels must give each row a cluster below k.");
  }
  return CheckProblem({.points = points, .clusters = options.clusters});
}

FloatMatrix ProjectRows(const FloatMatrix& rows, const Matrix& basis) {
  return Product(rows, FloatMatrix(basis.cast<float>()));
}

bool HasDistinctRows(const FloatMatrix& rows, Eigen::Index wanted) {
  const auto enough_in = [&](RowIndex count) {
    return CountDistinctRows(DensePoints<float>(rows.topRows(count)), {}, wanted) >= wanted;
  };
  return enough_in(std::min(rows.rows(), 4 * wanted)) || enough_in(rows.rows());
}

}  // namespace

absl::StatusOr<ReducedRows> ReduceForSubspace(const Points& points, const SubspaceOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckSubspaceOptions(points, options));
  const RowIndex usual = std::clamp(2 * options.clusters, kUsualComponents, kMostComponents);
  const auto fitting = static_cast<int>(std::min(usual, std::max<RowIndex>(options.clusters, points.rows() / 4)));
  const int components = options.components > 0 ? options.components : fitting;
  ASSIGN_OR_RETURN(Pca pca, FitPca(points, {.components = components, .seed = options.seed}, run));
  const auto kept = std::max<Eigen::Index>(1, (pca.variances.array() > kNullVariance * pca.variances[0]).count());
  pca.axes.conservativeResize(Eigen::NoChange, kept);
  pca.variances.conservativeResize(kept);
  pca.offset.conservativeResize(kept);
  ASSIGN_OR_RETURN(FloatMatrix rows, Project(points, pca, run));
  if (!HasDistinctRows(rows, options.clusters)) {
    return absl::InvalidArgumentError(fmt::format(
        "Fewer than {} rows differ in the first {} principal components. Scale the columns, or ask for fewer clusters.",
        options.clusters, kept));
  }
  Matrix total = TotalScatter(rows);
  return ReducedRows{std::move(pca), std::move(rows), std::move(total)};
}

int SubspaceDimensions(const SubspaceOptions& options, Eigen::Index columns) {
  return std::clamp(options.dimensions > 0 ? options.dimensions : options.clusters - 1, 1, static_cast<int>(columns));
}

absl::StatusOr<Labels> StartingLabels(const FloatMatrix& rows, Eigen::Index leading, const SubspaceOptions& options,
                                      Run& run) {
  if (!options.initial_labels.empty()) return options.initial_labels;
  FloatMatrix start = rows.leftCols(leading);
  if (!HasDistinctRows(start, options.clusters)) start = rows;
  ASSIGN_OR_RETURN(CenterClustering found, FreshKMeans(DensePoints<float>(std::move(start)), options.clusters,
                                                       options.restarts, options.seed, run));
  return std::move(found.assignments.labels);
}

absl::StatusOr<Alternation> Alternate(const FloatMatrix& rows, Memberships& memberships, SubspaceRule rule,
                                      int max_rounds, Run& run) {
  Alternation found{.basis = Matrix::Identity(rows.cols(), rows.cols())};
  ClusterMeans clusters = memberships.Means(rows);
  Run quiet = run.Quiet();
  bool moving = true;
  for (int round = 0; moving && round < max_rounds; ++round) {
    RETURN_IF_ERROR(run.Checkpoint("Learning the subspace", round, max_rounds));
    ASSIGN_OR_RETURN(Subspace subspace, rule(clusters));
    found.objectives.push_back(subspace.objective);
    const FloatMatrix projected = ProjectRows(rows, subspace.basis);
    // On discrete data a subspace can fold clusters onto each other. The one before it then stands.
    if (!HasDistinctRows(projected, clusters.means.rows())) break;
    found.basis = std::move(subspace.basis);
    ASSIGN_OR_RETURN(moving, memberships.Improve(projected, quiet));
    clusters = memberships.Means(rows);
  }
  found.means = std::move(clusters.means);
  return found;
}

SubspaceClustering DescribeAlternation(const Alternation& found, const Pca& pca, const Matrix& basis) {
  SubspaceClustering result;
  result.clusters = static_cast<int>(found.means.rows());
  result.objective = found.objectives.back();
  result.iterations = static_cast<int>(found.objectives.size());
  result.objectives = found.objectives;
  result.mean = pca.mean;
  result.projection = Product(Matrix(pca.axes.cast<double>()), basis);
  return result;
}

absl::StatusOr<SubspaceClustering> FinishLinear(const Points& points, const Pca& pca, const Alternation& found,
                                                Run& run) {
  SubspaceClustering result = DescribeAlternation(found, pca, found.basis);
  const Pca projection{.mean = pca.mean,
                       .axes = result.projection.cast<float>(),
                       .variances = Eigen::VectorXd::Zero(found.basis.cols()),
                       .offset = Product(pca.mean, result.projection).cast<float>()};
  result.model = MakeSubspaceModel(projection, std::nullopt, Product(found.means, found.basis));
  ASSIGN_OR_RETURN(result.assignments, result.model->Place(points, run));
  return result;
}

}  // namespace akin
