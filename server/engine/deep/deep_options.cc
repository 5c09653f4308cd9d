#include "server/engine/deep/deep_options.h"

#include <fmt/core.h>

#include <string_view>

namespace akin {

absl::Status CheckDeepOptions(const DeepOptions& options, bool update) {
  absl::Status status;
  const auto check = [&](std::string_view name, std::optional<double> value, double least, double most) {
    if (!value || (*value >= least && *value <= most)) return;
    status.Update(absl::InvalidArgumentError(
        fmt::format("{} is {}; for deep it must be from {} to {}.", name, *value, least, most)));
  };
  const LossWeights& weights = options.weights;
  check("k", options.clusters, update ? 0 : 1, kMostDeepClusters);
  check("The number of layers", options.layers.size(), 0, 16);
  for (const int units : options.layers) check("A size in layers", units, 1, 16'384);
  check("code_size", options.code_size, 2, 1024);
  check("components", options.components, 0, 4096);
  check("reconstruction", weights.reconstruction, 0, 1e4);
  check("locality", weights.locality, 0, 1e4);
  check("repulsion", weights.repulsion, 0, 1e4);
  check("sparsity", weights.sparsity, 0, 1e4);
  check("lambda", weights.lambda, 0, 1);
  check("epochs", options.epochs, 0, 10'000);
  check("clustering_epochs", options.clustering_epochs, 0, 10'000);
  check("batch_size", options.batch_size, 2, 16'384);
  check("learning_rate", options.learning_rate, 1e-9, 1e9);
  check("neighbors", options.neighbors, 2, 200);
  check("validation", options.validation, 0, 0.5);
  check("patience", options.patience, 1, 10'000);
  check("max_rows", options.max_rows, 2, 2'000'000);
  check("replay_rows", options.replay_rows, 1, 2'000'000);
  check("min_cluster_rows", options.min_cluster_rows, 2, 1e12);
  if (!status.ok()) return status;

  if (weights.reconstruction == 0 && weights.locality == 0) {
    return absl::InvalidArgumentError("With reconstruction and locality both 0, the codes learn nothing. Raise one.");
  }
  if (update && (!options.layers.empty() || options.code_size || options.components)) {
    return absl::InvalidArgumentError("An update keeps its network's shape. Drop layers, code_size and components.");
  }
  if (!update && (options.replay_rows || options.min_cluster_rows)) {
    return absl::InvalidArgumentError("replay_rows and min_cluster_rows are for an update. Pass --update RESULT.");
  }
  return absl::OkStatus();
}

absl::Status CheckNetworkSize(std::span<const int> sizes, RowIndex batch_size) {
  // A checkpoint holds four doubles for each weight, and has to stay under 2 GiB.
  constexpr RowIndex kMostWeights = 30'000'000;
  constexpr RowIndex kMostActivations = 50'000'000;
  RowIndex weights = 0;
  RowIndex units = sizes.front();
  for (size_t layer = 1; layer < sizes.size(); ++layer) {
    weights += RowIndex{2} * sizes[layer - 1] * sizes[layer];
    units += sizes[layer];
  }
  if (weights > kMostWeights) {
    return absl::InvalidArgumentError(fmt::format(
        "The network would have {} weights, and may have {}. Lower layers or components.", weights, kMostWeights));
  }
  if (units * batch_size > kMostActivations) {
    return absl::InvalidArgumentError(
        fmt::format("For a network of {} units, batch_size may be at most {}.", units, kMostActivations / units));
  }
  return absl::OkStatus();
}

}  // namespace akin
