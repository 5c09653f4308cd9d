#include "server/engine/deep/training_set.h"

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"

namespace akin {
namespace {

// Fewer say too little to stop on, and more add nothing.
constexpr RowIndex kFewestHeldOut = 16;
constexpr RowIndex kMostHeldOut = 4096;

// The node itself, if all its neighbors are held out.
RowIndex DrawNeighbor(const TrainingSet& set, RowIndex node, Random& random) {
  const SparseRows& links = set.links;
  const auto weight = [&](std::int64_t link) { return set.is_held_out[links.columns[link]] ? 0 : links.values[link]; };
  double left = 0;
  for (std::int64_t link = links.starts[node]; link < links.starts[node + 1]; ++link) left += weight(link);
  left *= random.Uniform();
  for (std::int64_t link = links.starts[node]; link < links.starts[node + 1]; ++link) {
    left -= weight(link);
    if (left < 0) return links.columns[link];
  }
  return node;
}

}  // namespace

absl::StatusOr<TrainingSet> TrainingSet::Draw(const Points& points, std::span<const RowIndex> rows, const InputMap& map,
                                              GraphOptions graph, double held_out_share, Run& run) {
  RETURN_IF_ERROR(run.Checkpoint("Finding neighbors", 0, 1));
  Run quiet = run.Quiet();
  ASSIGN_OR_RETURN(FloatMatrix all, map.Apply(points, rows, quiet));
  const DensePoints<float> inputs(std::move(all));
  graph.max_rows = std::max<RowIndex>(2, inputs.rows());
  ASSIGN_OR_RETURN(GraphSample sample, DrawGraphSample(inputs, graph, quiet));

  TrainingSet set{.inputs = inputs.values()(sample.rows, Eigen::all),
                  .copies = std::move(sample.copies),
                  .nearest = std::move(sample.neighbors)};
  for (const RowIndex position : sample.rows) set.rows.push_back(rows[position]);
  set.links = AffinityGraph(set.nearest);
  const auto wanted = static_cast<RowIndex>(held_out_share * static_cast<double>(set.nodes()));
  set.held_out = Random(graph.seed).Sample(set.nodes(), wanted < kFewestHeldOut ? 0 : std::min(wanted, kMostHeldOut));
  set.is_held_out.resize(set.nodes());
  for (const RowIndex node : set.held_out) set.is_held_out[node] = true;
  for (RowIndex node = 0; node < set.nodes(); ++node) {
    if (!set.is_held_out[node]) set.trained.push_back(node);
  }
  return set;
}

void TrainingSet::Fill(std::span<const RowIndex> batch_nodes, bool neighbors, Random random,
                       TrainingBatch& batch) const {
  batch.rows = std::ssize(batch_nodes);
  batch.inputs.resize(neighbors ? 2 * batch.rows : batch.rows, inputs.cols());
  for (RowIndex row = 0; row < batch.rows; ++row) {
    batch.inputs.row(row) = inputs.row(batch_nodes[row]);
    if (neighbors) batch.inputs.row(batch.rows + row) = inputs.row(DrawNeighbor(*this, batch_nodes[row], random));
  }
}

std::vector<Nodes> LinkedPieces(const SparseRows& links, const Nodes& nodes) {
  std::vector<bool> waiting(links.rows());
  for (const RowIndex node : nodes) waiting[node] = true;
  std::vector<Nodes> pieces;
  for (const RowIndex start : nodes) {
    if (!waiting[start]) continue;
    waiting[start] = false;
    Nodes& piece = pieces.emplace_back(1, start);
    for (size_t next = 0; next < piece.size(); ++next) {
      for (std::int64_t link = links.starts[piece[next]]; link < links.starts[piece[next] + 1]; ++link) {
        if (waiting[links.columns[link]]) piece.push_back(links.columns[link]);
        waiting[links.columns[link]] = false;
      }
    }
    std::ranges::sort(piece);
  }
  return pieces;
}

void ShuffleNodes(std::vector<RowIndex>& nodes, Random random) {
  for (RowIndex left = std::ssize(nodes); left > 1; --left) std::swap(nodes[left - 1], nodes[random.Below(left)]);
}

}  // namespace akin
