#include "server/engine/subspace/dis_kmeans.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/product.h"
#include "server/engine/core/random.h"
#include "server/engine/subspace/alternation.h"
#include "server/engine/subspace/kernel_map.h"
#include "server/engine/subspace/kernel_mix.h"
#include "server/engine/subspace/subspace_model.h"

namespace akin {
namespace {

// Gaussian kernels learn from a sample of this many rows.
constexpr RowIndex kMostKernelRows = 20000;

absl::Status CheckDisKMeansOptions(const DisKMeansOptions& options) {
  const bool in_range = options.lambda >= 1e-8 && options.lambda <= 1e6;
  if (options.lambda != 0 && !in_range) return absl::InvalidArgumentError("lambda must be from 1e-8 to 1e6.");
  const auto usable = [](double width) { return width == 0 || (width >= 1e-6 && width <= 1e3); };
  if (options.widths.size() > 8 || !std::ranges::all_of(options.widths, usable)) {
    return absl::InvalidArgumentError(
        "Give at most 8 kernel widths, each from 1e-6 to 1000, or 0 for a linear kernel.");
  }
  if (options.landmarks < 2 || options.landmarks > 1000) {
    return absl::InvalidArgumentError("The number of landmarks must be from 2 to 1000.");
  }
  return absl::OkStatus();
}

// Each kernel proposes its own k-means clusters. Those that a mix explains best are the start.
absl::StatusOr<Labels> LikeliestStart(const FloatMatrix& rows, const std::vector<Eigen::Index>& columns,
                                      const DisKMeansOptions& options, Run& run) {
  const KernelMix even(rows, columns, options.lambda);
  Labels best;
  double lowest = std::numeric_limits<double>::infinity();
  Eigen::Index first = 0;
  for (const Eigen::Index count : columns) {
    FloatMatrix own_first(rows.rows(), rows.cols());
    own_first << rows.rightCols(rows.cols() - first), rows.leftCols(first);
    first += count;
    ASSIGN_OR_RETURN(Labels labels, StartingLabels(own_first, count, options.subspace, run));
    ASSIGN_OR_RETURN(const Subspace tuned,
                     KernelMix(even).Tune(ClusterMeans::Of(rows, labels, options.subspace.clusters)));
    if (best.empty() || tuned.objective < lowest) {
      lowest = tuned.objective;
      best = std::move(labels);
    }
  }
  return best;
}

// Also fills in the lambda and the mix of `result`.
absl::StatusOr<Alternation> AlternateWithMix(const FloatMatrix& rows, KernelMix mix, Labels start,
                                             const SubspaceOptions& options, DisKMeansClustering& result, Run& run) {
  const auto rule = [&](const ClusterMeans& clusters) { return mix.Tune(clusters); };
  ASSIGN_OR_RETURN(Alternation found,
                   Alternate(rows, *HardMemberships(std::move(start), options), rule, options.max_rounds, run));
  // Only the span of the centers decides which is nearest.
  found.basis = Product(found.basis, SpanOfCenters(Product(found.means, found.basis)));
  result.lambda = 1 / mix.weights().sum();
  for (const double weight : mix.weights()) result.mix.push_back(weight * result.lambda);
  return found;
}

absl::StatusOr<DisKMeansClustering> WithLinearKernel(const Points& points, const ReducedRows& data,
                                                     const DisKMeansOptions& options, Run& run) {
  const FloatMatrix& rows = data.rows;
  ASSIGN_OR_RETURN(Labels start,
                   StartingLabels(rows, SubspaceDimensions(options.subspace, rows.cols()), options.subspace, run));
  DisKMeansClustering result;
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithMix(rows, KernelMix(rows, {rows.cols()}, options.lambda),
                                                             std::move(start), options.subspace, result, run));
  result.widths = options.widths;
  ASSIGN_OR_RETURN(static_cast<SubspaceClustering&>(result), FinishLinear(points, data.pca, found, run));
  return result;
}

// Keeps a sample of the rows, scaled to a mean squared distance of 1.
void SampleForKernels(ReducedRows& data, SubspaceOptions& options) {
  const std::vector<RowIndex> sample = Random(options.seed).Sample(data.rows.rows(), kMostKernelRows);
  const double squared_distance = 2 * data.total.trace();
  const auto scale = static_cast<float>(squared_distance > 0 ? 1 / std::sqrt(squared_distance) : 1);
  data.rows = (data.rows(sample, Eigen::all) * scale).eval();
  data.total = TotalScatter(data.rows);
  data.pca.axes *= scale;
  data.pca.offset *= scale;
  if (Labels& labels = options.initial_labels; !labels.empty()) {
    for (size_t i = 0; i < sample.size(); ++i) labels[i] = labels[sample[i]];
    labels.resize(sample.size());
  }
}

// The narrowest reaches about an eighth of a cluster. One that reached only a few rows would explain any clusters of
// a few rows perfectly, and the likelihood would choose those.
std::vector<double> SuitableWidths(const FloatMatrix& landmarks, int clusters) {
  FloatMatrix distances = SquaredDistances(landmarks, landmarks);
  const Eigen::Index rank = std::min(landmarks.rows() - 1, std::max<Eigen::Index>(5, landmarks.rows() / 8 / clusters));
  for (auto row : distances.rowwise()) std::nth_element(row.begin(), row.begin() + rank, row.end());
  const double narrowest = std::max<double>(1e-3, distances.col(rank).mean());
  return {0, narrowest, 3 * narrowest, 9 * narrowest};
}

absl::StatusOr<DisKMeansClustering> WithKernels(const Points& points, ReducedRows data, DisKMeansOptions options,
                                                Run& run) {
  SampleForKernels(data, options.subspace);
  const std::vector<RowIndex> landmarks = Random(options.subspace.seed + 1).Sample(data.rows.rows(), options.landmarks);
  if (options.widths.empty())
    options.widths = SuitableWidths(data.rows(landmarks, Eigen::all), options.subspace.clusters);
  const int components = std::max<int>(options.subspace.clusters, std::min<RowIndex>(50, data.rows.rows() / 4));
  ASSIGN_OR_RETURN(KernelMap map,
                   KernelMap::Fit(data.rows, data.rows(landmarks, Eigen::all), options.widths, components, run));
  ASSIGN_OR_RETURN(const FloatMatrix rows, map.Apply(data.rows, run));
  std::vector<Eigen::Index> columns;
  columns.reserve(map.coefficients.size());
  for (const FloatMatrix& coefficients : map.coefficients) columns.push_back(coefficients.cols());
  ASSIGN_OR_RETURN(Labels start, LikeliestStart(rows, columns, options, run));
  DisKMeansClustering result;
  ASSIGN_OR_RETURN(const Alternation found, AlternateWithMix(rows, KernelMix(rows, columns, options.lambda),
                                                             std::move(start), options.subspace, result, run));
  result.widths = options.widths;
  map.basis = found.basis.cast<float>();

  // Principal components are uncorrelated, so least squares takes them one at a time.
  const Matrix covariances = Product(data.rows, Product(rows, map.basis), Transposed::kLeft).cast<double>();
  const Eigen::VectorXd squares = data.total.diagonal().cwiseMax(1e-30) * static_cast<double>(rows.rows());
  static_cast<SubspaceClustering&>(result) =
      DescribeAlternation(found, data.pca, squares.cwiseInverse().asDiagonal() * covariances);
  result.model = MakeSubspaceModel(std::move(data.pca), std::move(map), Product(found.means, found.basis));
  ASSIGN_OR_RETURN(result.assignments, result.model->Place(points, run));
  return result;
}

}  // namespace

absl::StatusOr<DisKMeansClustering> DisKMeans(const Points& points, const DisKMeansOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckDisKMeansOptions(options));
  ASSIGN_OR_RETURN(ReducedRows data, ReduceForSubspace(points, options.subspace, run));
  if (options.widths == std::vector<double>{0}) return WithLinearKernel(points, data, options, run);
  return WithKernels(points, std::move(data), options, run);
}

}  // namespace akin
