#include "server/engine/deep/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/deep/terms.h"
#include "server/engine/graph/neighbors.h"

namespace akin {
namespace {

// No input's mean square is above 100, so a network that answers 0 does far better than this.
constexpr double kDivergedReconstruction = 1e4;
constexpr double kWarmingShare = 0.05;

absl::Status Diverged(size_t epoch, double learning_rate) {
  return absl::OutOfRangeError(
      fmt::format("Training diverged in epoch {}. Lower the option learning_rate, which is {}.", epoch, learning_rate));
}

std::string DescribeEpoch(const std::vector<EpochLosses>& history) {
  if (history.empty()) return "Training";
  const auto& [losses, held_out] = history.back();
  std::string text = fmt::format("Epoch {}:", history.size());
  for (const auto& [name, loss] : {std::pair{"reconstruction", losses.reconstruction},
                                   {"locality", losses.locality},
                                   {"sparsity", losses.sparsity},
                                   {"clustering", losses.clustering},
                                   {"held out", held_out.value_or(0)}}) {
    if (loss != 0) text += fmt::format(" {} {:.3f},", name, loss);
  }
  text.pop_back();
  return text;
}

// Calls `visit` for each of the fewest equal parts of `nodes` that are no longer than `most`.
absl::Status ForEachBatch(std::span<const RowIndex> nodes, RowIndex most,
                          absl::FunctionRef<absl::Status(std::span<const RowIndex>, double done)> visit) {
  const RowIndex count = std::ssize(nodes);
  const RowIndex batches = (count + most - 1) / most;
  for (RowIndex batch = 0; batch < batches; ++batch) {
    const RowIndex first = count * batch / batches;
    RETURN_IF_ERROR(visit(nodes.subspan(first, (count * (batch + 1) / batches) - first),
                          (static_cast<double>(batch) + 0.5) / static_cast<double>(batches)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Trainer::FinishStage(int epochs) {
  TrainingState::Stage& stage = state_.stage;
  const int patience = options_.patience.value_or(std::max(5, epochs / 3));
  if (clustering()) {
    codes_ = state_.network.Encode(set_.inputs);
    WeighClusters();
  }
  while (stage.epochs < epochs && (set_.held_out.empty() || stage.epochs - stage.best_epoch < patience)) {
    ASSIGN_OR_RETURN(const Losses trained, TrainEpoch(epochs));
    const auto finite = [](const FloatMatrix& layer) { return std::isfinite(layer.squaredNorm()); };
    if (!std::ranges::all_of(state_.network.layers, finite)) {
      return Diverged(state_.history.size() + 1, options_.learning_rate);
    }
    if (clustering()) MoveCenters();
    const std::optional<double> held_out = HeldOutLoss();
    state_.history.push_back({trained, held_out});
    if (!std::isfinite(held_out.value_or(0))) return Diverged(state_.history.size(), options_.learning_rate);
    ++stage.epochs;
    if (held_out && *held_out < stage.best_loss) stage = {stage.epochs, stage.epochs, *held_out, state_.network.layers};
    SaveIfDue();
    RETURN_IF_ERROR(run_.Checkpoint(DescribeEpoch(state_.history), stage.epochs, epochs));
  }
  if (!stage.best_layers.empty() && stage.best_epoch < stage.epochs) {
    state_.network.layers = std::move(stage.best_layers);
    if (clustering()) MoveCenters();
  }
  stage = {};
  return absl::OkStatus();
}

void Trainer::MoveCenters() {
  codes_ = state_.network.Encode(set_.inputs);
  FloatMatrix& centers = state_.centers;
  const Neighbors nearest = NearestAmong(codes_, centers, 1);
  Matrix sums = Matrix::Zero(centers.rows(), centers.cols());
  std::vector<double> counts(centers.rows());
  for (RowIndex node = 0; node < set_.nodes(); ++node) {
    // A code that is not finite has no nearest center. The losses then report it.
    if (!codes_.row(node).allFinite()) continue;
    const int cluster = PinOf(node) == kNoCluster ? nearest.rows(node, 0) : PinOf(node);
    sums.row(cluster) += set_.copies[node] * codes_.row(node).cast<double>();
    counts[cluster] += set_.copies[node];
  }
  for (RowIndex cluster = 0; cluster < centers.rows(); ++cluster) {
    if (counts[cluster] > 0) centers.row(cluster) = (sums.row(cluster) / counts[cluster]).cast<float>();
  }
  WeighClusters();
}

void Trainer::WeighClusters() {
  cluster_sizes_ = SumBlocks(codes_.rows(), [&](RowRange range) -> Eigen::RowVectorXf {
    return FuzzyMemberships(codes_.middleRows(range.first, range.count), state_.centers).colwise().sum();
  });
}

void Trainer::FillBatch(std::span<const RowIndex> nodes, Random random) {
  set_.Fill(nodes, options_.weights.locality > 0, random, batch_);
  if (!clustering()) return;
  batch_.centers = state_.centers;
  batch_.targets = SharpenedTargets(FuzzyMemberships(codes_(nodes, Eigen::all), state_.centers), cluster_sizes_);
  for (RowIndex row = 0; row < batch_.rows; ++row) {
    if (PinOf(nodes[row]) == kNoCluster) continue;
    batch_.targets.row(row).setZero();
    batch_.targets(row, PinOf(nodes[row])) = 1;
  }
}

absl::StatusOr<Losses> Trainer::TrainEpoch(int epochs) {
  Random random = Random(options_.seed).Fork(state_.history.size() + 1);
  std::vector<RowIndex> order = set_.trained;
  ShuffleNodes(order, Random(random()));
  const std::string description = DescribeEpoch(state_.history);
  Losses mean;
  RETURN_IF_ERROR(
      ForEachBatch(order, options_.batch_size, [&](std::span<const RowIndex> nodes, double done) -> absl::Status {
        const double progress = (state_.stage.epochs + done) / epochs;
        RETURN_IF_ERROR(run_.Checkpoint(description, progress, 1));
        FillBatch(nodes, Random(random()));
        const Losses losses = backpropagation_.Forward(state_.network, batch_, options_.weights);
        if (!std::isfinite(losses.total) || losses.reconstruction > kDivergedReconstruction) {
          return Diverged(state_.history.size() + 1, options_.learning_rate);
        }
        mean.Add(losses, static_cast<double>(nodes.size()) / static_cast<double>(order.size()));
        state_.adam.BeginStep(options_.learning_rate *
                              std::min(progress / kWarmingShare, (1 - progress) / (1 - kWarmingShare)));
        backpropagation_.Backward(state_.network, batch_, [&](int layer, const ConstRef<float>& gradient) {
          state_.adam.Update(layer, gradient, state_.network.layers[layer]);
        });
        return absl::OkStatus();
      }));
  return mean;
}

std::optional<double> Trainer::HeldOutLoss() {
  if (set_.held_out.empty()) return std::nullopt;
  Random random = Random(options_.seed).Fork(0);  // The same neighbors in every epoch.
  std::vector<RowIndex> order = set_.held_out;
  ShuffleNodes(order, Random(random()));
  double total = 0;
  ForEachBatch(order, options_.batch_size, [&](std::span<const RowIndex> nodes, double /*done*/) {
    FillBatch(nodes, Random(random()));
    total +=
        backpropagation_.Forward(state_.network, batch_, options_.weights).total * static_cast<double>(nodes.size());
    return absl::OkStatus();
  }).IgnoreError();
  return total / static_cast<double>(order.size());
}

void Trainer::SaveIfDue() {
  const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - saved_;
  if (!options_.checkpoints.save || waited.count() < options_.checkpoint_seconds) return;
  options_.checkpoints.save(state_.Save());
  saved_ = std::chrono::steady_clock::now();
}

}  // namespace akin
