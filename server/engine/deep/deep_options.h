#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/engine/core/checkpoints.h"
#include "server/engine/deep/autoencoder.h"

namespace akin {

// The memberships of a batch cost rows x clusters.
inline constexpr int kMostDeepClusters = 1000;

// methods.proto explains each. What is left unset follows from the shape of the data.
struct DeepOptions {
  // In an update, 0 lets the new rows decide.
  int clusters = 0;
  std::uint64_t seed = 0;
  bool cosine = false;  // As in GraphOptions.

  // The network's shape, which an update cannot change.
  std::vector<int> layers;
  std::optional<int> code_size;
  std::optional<int> components;

  LossWeights weights;
  std::optional<int> epochs;
  std::optional<int> clustering_epochs;
  std::optional<int> batch_size;
  std::optional<double> learning_rate;
  int neighbors = 10;
  double validation = 0.05;
  std::optional<int> patience;
  RowIndex max_rows = 30'000;

  Checkpoints checkpoints;
  double checkpoint_seconds = 10;

  // For an update only.
  std::optional<RowIndex> replay_rows;
  std::optional<RowIndex> min_cluster_rows;
};

// Returns INVALID_ARGUMENT, naming the option, for one that is out of range or does not apply.
absl::Status CheckDeepOptions(const DeepOptions& options, bool update);

// Returns INVALID_ARGUMENT if an autoencoder whose encoder has these sizes is too large to store or to train.
absl::Status CheckNetworkSize(std::span<const int> sizes, RowIndex batch_size);

}  // namespace akin
