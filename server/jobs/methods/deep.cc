#include "server/jobs/methods/deep.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/deep/deep.h"

namespace akin {
namespace {

DeepOptions ShapeOf(const v1::DeepOptions& message) {
  DeepOptions options{.layers = {message.layers().begin(), message.layers().end()}};
  if (message.has_code_size()) options.code_size = message.code_size();
  if (message.has_components()) options.components = message.components();
  return options;
}

DeepOptions DeepOptionsOf(const MethodInput& input, const v1::DeepOptions& message, LossWeights weights) {
  if (message.has_reconstruction()) weights.reconstruction = message.reconstruction();
  if (message.has_locality()) weights.locality = message.locality();
  if (message.has_repulsion()) weights.repulsion = message.repulsion();
  // With little locality to hold them apart, sparsity would draw all codes into one group of units.
  if (message.has_locality()) weights.sparsity = LossWeights().sparsity * std::min(1.0, message.locality());
  if (message.has_sparsity()) weights.sparsity = message.sparsity();
  if (message.has_lambda()) weights.lambda = message.lambda();
  DeepOptions options = ShapeOf(message);
  options.clusters = input.clusters;
  options.seed = input.seed;
  options.cosine = input.data.features->cosine();
  options.weights = weights;
  options.checkpoints = input.checkpoints;
  if (message.has_epochs()) options.epochs = message.epochs();
  if (message.has_clustering_epochs()) options.clustering_epochs = message.clustering_epochs();
  if (message.has_batch_size()) options.batch_size = message.batch_size();
  if (message.has_learning_rate()) options.learning_rate = message.learning_rate();
  if (message.has_neighbors()) options.neighbors = message.neighbors();
  if (message.has_validation()) options.validation = message.validation();
  if (message.has_patience()) options.patience = message.patience();
  if (message.has_max_rows()) options.max_rows = message.max_rows();
  if (message.has_checkpoint_seconds()) options.checkpoint_seconds = message.checkpoint_seconds();
  if (message.has_replay_rows()) options.replay_rows = message.replay_rows();
  if (message.has_min_cluster_rows()) options.min_cluster_rows = message.min_cluster_rows();
  return options;
}

Findings DeepFindings(DeepClustering found) {
  Findings findings;
  for (const auto& [losses, held_out] : found.epochs) {
    v1::Epoch& epoch = *findings.report.add_epochs();
    epoch.set_reconstruction(static_cast<float>(losses.reconstruction));
    epoch.set_locality(static_cast<float>(losses.locality));
    epoch.set_sparsity(static_cast<float>(losses.sparsity));
    epoch.set_clustering(static_cast<float>(losses.clustering));
    epoch.set_total(static_cast<float>(losses.total));
    if (held_out) epoch.set_held_out(static_cast<float>(*held_out));
  }
  if (found.learned_rows < std::ssize(found.assignments.labels)) {
    findings.report.add_notes(fmt::format("The network learned from a sample of {} rows.", found.learned_rows));
  }
  if (found.pieces > 0) {
    findings.report.add_notes(fmt::format("The neighbor graph falls into {} pieces, so the network was taught {}.",
                                          found.pieces,
                                          found.pieces > found.clusters ? "the clusters of k-means" : "those"));
  }
  if (found.resumed_epochs > 0) {
    findings.report.add_notes(fmt::format("Training resumed from a checkpoint after epoch {}.", found.resumed_epochs));
  }
  findings.clustering = std::move(found);
  return findings;
}

std::string DescribeUpdate(const StoredResult& earlier, int earlier_clusters, const Clustering& updated) {
  const std::span<const std::int32_t> before = earlier.labels();
  const Labels& after = updated.assignments.labels;
  const double stayed =
      std::transform_reduce(before.begin(), before.end(), after.begin(), 0.0, std::plus(), std::equal_to());
  const int opened = updated.clusters - earlier_clusters;
  const std::string clusters = opened == 0   ? "no cluster"
                               : opened == 1 ? fmt::format("cluster {}", earlier_clusters)
                                             : fmt::format("clusters {} to {}", earlier_clusters, updated.clusters - 1);
  return fmt::format(
      "The update of {} took in {} new rows and opened {}. {:.1f}% of the earlier rows kept their cluster.",
      earlier.summary().name(), after.size() - before.size(), clusters,
      100 * stayed / static_cast<double>(before.size()));
}

}  // namespace

double NetworkBytes(const google::protobuf::Message& options, double features) {
  constexpr double kBytesPerWeight = 130;  // Most of them only while a checkpoint is written.
  // What is not known yet is taken at its widest.
  DeepOptions widest = ShapeOf(static_cast<const v1::DeepOptions&>(options));
  widest.clusters = kMostDeepClusters;
  const std::vector<int> widths = PlanEncoder(static_cast<int>(std::min(features, 1e9)), /*sparse=*/true, widest);
  // The decoder mirrors the encoder.
  return kBytesPerWeight * 2 *
         std::inner_product(widths.begin() + 1, widths.end(), widths.begin(), 0.0, std::plus(),
                            std::multiplies<double>());
}

absl::StatusOr<Findings> RunDeep(const MethodInput& input, const v1::DeepOptions& options, Run& run) {
  if (input.earlier == nullptr) {
    ASSIGN_OR_RETURN(DeepClustering found, Deep(input.points(), DeepOptionsOf(input, options, {}), run));
    return DeepFindings(std::move(found));
  }
  // The runner has loaded the predictor, and seen that deep made it.
  const auto& model = dynamic_cast<const DeepModel&>(*input.earlier->predictor()->model);
  ASSIGN_OR_RETURN(DeepClustering found, UpdateDeep(input.points(), model, input.earlier->labels(),
                                                    DeepOptionsOf(input, options, model.weights()), run));
  Findings findings = DeepFindings(std::move(found));
  findings.report.add_notes(DescribeUpdate(*input.earlier, model.membership_count(), findings.clustering));
  return findings;
}

}  // namespace akin
