#include "server/engine/graph/graph_sample.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <numeric>
#include <string_view>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/features/pca.h"
#include "server/engine/graph/neighbor_index.h"
#include "server/engine/graph/spectrum.h"
#include "server/engine/kmeans/search.h"

namespace akin {
namespace {

constexpr int kMostNeighbors = 200;
constexpr RowIndex kMostGraphRows = 2'000'000;
// The eigenvectors cost rows x clusters^2.
constexpr int kMostGraphClusters = 300;
constexpr float kLargestCoordinate = 1e17F;

void KeepDistinct(std::span<const RowIndex> drawn, FloatMatrix coordinates, GraphSample& sample) {
  coordinates.array() += 0.0F;  // Turns -0 into 0.
  absl::flat_hash_map<std::string_view, std::size_t> nodes;
  std::vector<RowIndex> kept;
  for (RowIndex i = 0; i < coordinates.rows(); ++i) {
    const std::string_view bytes(reinterpret_cast<const char*>(&coordinates(i, 0)), coordinates.cols() * sizeof(float));
    const auto [node, added] = nodes.emplace(bytes, kept.size());
    if (added) {
      kept.push_back(i);
      sample.rows.push_back(drawn[i]);
      sample.copies.push_back(0);
    }
    ++sample.copies[node->second];
  }
  sample.coordinates = coordinates(kept, Eigen::all);
}

}  // namespace

absl::StatusOr<GraphSample> DrawGraphSample(const Points& points, const GraphOptions& options, Run& run) {
  if (options.neighbors < 2 || options.neighbors > kMostNeighbors) {
    return absl::InvalidArgumentError(
        fmt::format("neighbors is {}; it must be from 2 to {}.", options.neighbors, kMostNeighbors));
  }
  if (options.max_rows < 2 || options.max_rows > kMostGraphRows) {
    return absl::InvalidArgumentError(
        fmt::format("max_rows is {}; it must be from 2 to {}.", options.max_rows, kMostGraphRows));
  }
  GraphSample sample;
  Random random(options.seed);
  ASSIGN_OR_RETURN(sample.reduction, Reduction::Fit(points, options.cosine, random(), run));
  const std::vector<RowIndex> drawn = random.Sample(points.rows(), options.max_rows);
  KeepDistinct(drawn, sample.reduction.Apply(points, drawn), sample);
  if (!(sample.coordinates.array().abs() < kLargestCoordinate).all()) {
    return absl::OutOfRangeError("The values are too large for a neighbor graph. Pass --scale standard.");
  }
  ASSIGN_OR_RETURN(sample.neighbors, ApproximateNeighbors(sample.coordinates, {.count = options.neighbors}, run));
  return sample;
}

absl::Status CheckGraphClusters(const GraphSample& sample, int clusters) {
  if (clusters < 1 || clusters > kMostGraphClusters) {
    return absl::InvalidArgumentError(fmt::format(
        "k is {}, but this method finds from 1 to {} clusters. Use kmeans-search.", clusters, kMostGraphClusters));
  }
  if (clusters > sample.nodes()) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but the graph joins only {} distinct rows. Choose a smaller k, or raise max_rows.",
                    clusters, sample.nodes()));
  }
  return absl::OkStatus();
}

int CountPieces(const Neighbors& neighbors) {
  std::vector<std::int32_t> parents(neighbors.rows.rows());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::int32_t row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  auto pieces = static_cast<int>(parents.size());
  for (std::int32_t row = 0; row < std::ssize(parents); ++row) {
    for (const std::int32_t other : neighbors.rows.row(row)) {
      const std::int32_t own = root(row);
      const std::int32_t theirs = root(other);
      pieces -= own != theirs ? 1 : 0;
      parents[own] = theirs;
    }
  }
  return pieces;
}

absl::StatusOr<FloatMatrix> SpectralEmbedding(const GraphSample& sample, int dimensions, std::uint64_t seed, Run& run) {
  RETURN_IF_ERROR(run.Checkpoint("Finding eigenvectors", 0, 1));
  ASSIGN_OR_RETURN(Spectrum spectrum, LaplacianSpectrum(AffinityGraph(sample.neighbors),
                                                        {.count = dimensions, .tolerance = 1e-4, .seed = seed}, run));
  for (auto row : spectrum.vectors.rowwise()) row.normalize();
  return std::move(spectrum.vectors);
}

absl::StatusOr<FloatMatrix> LayoutEmbedding(const GraphSample& sample, const LayoutOptions& options, Run& run) {
  const DensePoints<float> points(sample.coordinates);
  ASSIGN_OR_RETURN(const Pca pca, FitPca(points, {.components = options.dimensions}, run));
  ASSIGN_OR_RETURN(const FloatMatrix start, Project(points, pca, run));
  return LayOutGraph(FuzzyGraph(sample.neighbors), start, options, run);
}

absl::StatusOr<Labels> SplitNodes(const GraphSample& sample, const Points& embedding, int clusters, std::uint64_t seed,
                                  Run& run) {
  ASSIGN_OR_RETURN(CenterClustering found,
                   KMeansSearch(embedding, {.clusters = clusters, .seed = seed, .weights = sample.copies}, run));
  return std::move(found.assignments.labels);
}

}  // namespace akin
