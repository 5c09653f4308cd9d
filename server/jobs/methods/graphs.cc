#include "server/jobs/methods/graphs.h"

#include <fmt/core.h>

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/ensemble/consensus.h"
#include "server/engine/graph/spectral.h"

namespace akin {
namespace {

template <typename Options>
GraphOptions GraphOptionsOf(const MethodInput& input, const Options& options) {
  GraphOptions graph{.cosine = input.data.features->cosine(), .seed = input.seed};
  if (options.has_neighbors()) graph.neighbors = options.neighbors();
  if (options.has_max_rows()) graph.max_rows = options.max_rows();
  return graph;
}

}  // namespace

absl::StatusOr<Findings> RunSpectral(const MethodInput& input, const v1::SpectralOptions& options, Run& run) {
  ASSIGN_OR_RETURN(SpectralClustering found,
                   Spectral(input.points(), input.clusters, GraphOptionsOf(input, options), run));
  Findings findings;
  if (found.pieces > input.clusters) {
    findings.report.add_notes(
        fmt::format("The neighbor graph falls into {} pieces, and cannot tell which belong together. Raise neighbors, "
                    "or use auto.",
                    found.pieces));
  }
  findings.clustering = std::move(found);
  return findings;
}

absl::StatusOr<Findings> RunConsensus(const MethodInput& input, const v1::ConsensusOptions& options, Run& run) {
  ConsensusOptions consensus{.clusters = input.clusters, .graph = GraphOptionsOf(input, options)};
  if (options.has_members()) consensus.members = options.members();
  ASSIGN_OR_RETURN(ConsensusClustering found, Consensus(input.points(), consensus, run));
  Findings findings;
  findings.report.add_notes(
      fmt::format("The members agree with the consensus at a mean NMI of {:.2f}.", found.agreement));
  findings.clustering = std::move(found);
  return findings;
}

}  // namespace akin
