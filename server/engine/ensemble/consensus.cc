#include "server/engine/ensemble/consensus.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/graph/neighbor_model.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/metrics/agreement.h"

namespace akin {
namespace {

constexpr int kMostMembers = 1000;

absl::StatusOr<std::vector<Labels>> RunMembers(const GraphSample& sample, const ConsensusOptions& options, Run& run) {
  Random random(options.graph.seed);
  const auto most_clusters = static_cast<int>(std::min<RowIndex>(RowIndex{2} * options.clusters, sample.nodes()));
  ASSIGN_OR_RETURN(const FloatMatrix spectral, SpectralEmbedding(sample, most_clusters, random(), run));
  ASSIGN_OR_RETURN(const FloatMatrix layout,
                   LayoutEmbedding(sample, {.dimensions = kLayoutDimensions, .attraction = 2, .seed = random()}, run));
  const std::array views = {&sample.coordinates, &spectral, &layout};
  std::vector<Labels> members;
  Run quiet = run.Quiet();
  for (int member = 0; member < options.members; ++member) {
    RETURN_IF_ERROR(run.Checkpoint("Running the ensemble", member, options.members));
    const auto clusters = static_cast<int>(options.clusters + random.Below(most_clusters - options.clusters + 1));
    ASSIGN_OR_RETURN(CenterClustering found,
                     KMeans(ConstRef<float>(*views[member % views.size()]),
                            {.clusters = clusters, .seed = random(), .weights = sample.copies}, quiet));
    members.push_back(std::move(found.assignments.labels));
  }
  return members;
}

}  // namespace

SparsePoints Memberships(std::span<const Labels> members) {
  std::vector<std::int32_t> first_columns = {0};
  for (const Labels& member : members) first_columns.push_back(first_columns.back() + std::ranges::max(member) + 1);
  SparseRows rows;
  for (std::size_t row = 0; row < members.front().size(); ++row) {
    for (std::size_t member = 0; member < members.size(); ++member) {
      rows.columns.push_back(first_columns[member] + members[member][row]);
    }
    rows.starts.push_back(std::ssize(rows.columns));
  }
  rows.values.assign(rows.columns.size(), 1);
  return {std::move(rows), first_columns.back()};
}

absl::StatusOr<ConsensusClustering> Consensus(const Points& points, const ConsensusOptions& options, Run& run) {
  if (options.members < 1 || options.members > kMostMembers) {
    return absl::InvalidArgumentError(
        fmt::format("members is {}; it must be from 1 to {}.", options.members, kMostMembers));
  }
  ASSIGN_OR_RETURN(const GraphSample sample, DrawGraphSample(points, options.graph, run));
  RETURN_IF_ERROR(CheckGraphClusters(sample, options.clusters));
  ASSIGN_OR_RETURN(const std::vector<Labels> members, RunMembers(sample, options, run));
  ASSIGN_OR_RETURN(const Labels labels,
                   SplitNodes(sample, Memberships(members), options.clusters, options.graph.seed, run));
  double agreement = 0;
  for (const Labels& member : members) agreement += MeasureAgreement(member, labels).nmi / options.members;
  ASSIGN_OR_RETURN(Clustering clustering, SpreadLabels(points, sample, labels, run));
  return ConsensusClustering{std::move(clustering), agreement};
}

}  // namespace akin
