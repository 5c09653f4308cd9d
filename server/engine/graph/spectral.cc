#include "server/engine/graph/spectral.h"

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/graph/neighbor_model.h"

namespace akin {

absl::StatusOr<SpectralClustering> Spectral(const Points& points, int clusters, const GraphOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const GraphSample sample, DrawGraphSample(points, options, run));
  RETURN_IF_ERROR(CheckGraphClusters(sample, clusters));
  ASSIGN_OR_RETURN(FloatMatrix embedding, SpectralEmbedding(sample, clusters, options.seed, run));
  ASSIGN_OR_RETURN(const Labels labels,
                   SplitNodes(sample, DensePoints<float>(std::move(embedding)), clusters, options.seed, run));
  ASSIGN_OR_RETURN(Clustering clustering, SpreadLabels(points, sample, labels, run));
  return SpectralClustering{std::move(clustering), CountPieces(sample.neighbors)};
}

}  // namespace akin
