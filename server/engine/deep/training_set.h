#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "server/engine/core/random.h"
#include "server/engine/deep/autoencoder.h"
#include "server/engine/deep/input_map.h"
#include "server/engine/graph/graph_sample.h"

namespace akin {

using Nodes = std::vector<RowIndex>;

// The distinct rows that a network learns from, called nodes, with the graph of their nearest neighbors.
struct TrainingSet {
  // `rows` ascend, and so do the nodes' rows. `graph.max_rows` is ignored.
  static absl::StatusOr<TrainingSet> Draw(const Points& points, std::span<const RowIndex> rows, const InputMap& map,
                                          GraphOptions graph, double held_out_share, Run& run);

  RowIndex nodes() const { return inputs.rows(); }

  // Sets the inputs of `batch` to these nodes. With `neighbors`, a trained neighbor of each follows, which is drawn
  // by the weight of its link.
  void Fill(std::span<const RowIndex> batch_nodes, bool neighbors, Random random, TrainingBatch& batch) const;

  FloatMatrix inputs;
  std::vector<RowIndex> rows;
  std::vector<double> copies;  // The number of drawn rows that each node stands for.
  Neighbors nearest;
  SparseRows links;  // Symmetric, and weighted by a heat kernel.
  std::vector<RowIndex> trained;
  std::vector<RowIndex> held_out;
  std::vector<bool> is_held_out;
};

// The parts of `nodes` that no link among them joins. Each ascends.
std::vector<Nodes> LinkedPieces(const SparseRows& links, const Nodes& nodes);

// The same order under every standard library.
void ShuffleNodes(std::vector<RowIndex>& nodes, Random random);

}  // namespace akin
