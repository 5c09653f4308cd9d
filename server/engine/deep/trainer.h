#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <optional>

#include "server/engine/core/checkpoints.h"
#include "server/engine/deep/training_set.h"
#include "server/engine/deep/training_state.h"

namespace akin {

inline constexpr int kNoCluster = -1;

struct TrainerOptions {
  LossWeights weights;
  RowIndex batch_size = 256;
  double learning_rate = 0;
  std::optional<int> patience;  // By default, a third of a stage's epochs.
  std::uint64_t seed = 0;
  // Empty, or for each node the cluster that it is taught, or kNoCluster if it follows its own memberships.
  Labels pinned;
  Checkpoints checkpoints;
  double checkpoint_seconds = 0;
};

// Runs epochs of Adam. What it does depends on the state, the set and the options alone, so a state that was saved and
// loaded goes on to the same bits.
class Trainer {
 public:
  Trainer(const TrainingSet& set, const TrainerOptions& options, TrainingState& state, Run& run)
      : set_(set), options_(options), state_(state), run_(run) {}

  // Trains until the state's stage has had `epochs`, or its held-out loss has stopped falling. Then takes the best
  // weights, and begins a new stage. Returns OUT_OF_RANGE if training diverges.
  absl::Status FinishStage(int epochs);

  // Moves each center to the mean code of its nodes.
  void MoveCenters();

 private:
  bool clustering() const { return state_.centers.size() > 0; }
  int PinOf(RowIndex node) const { return options_.pinned.empty() ? kNoCluster : options_.pinned[node]; }
  // Measures the memberships' sums, which the coming epoch's targets are divided by.
  void WeighClusters();
  void FillBatch(std::span<const RowIndex> nodes, Random random);
  absl::StatusOr<Losses> TrainEpoch(int epochs);
  std::optional<double> HeldOutLoss();
  void SaveIfDue();

  const TrainingSet& set_;
  const TrainerOptions& options_;
  TrainingState& state_;
  Run& run_;
  Backpropagation backpropagation_;
  TrainingBatch batch_;
  FloatMatrix codes_;  // Of all nodes, as the epoch began.
  Eigen::RowVectorXf cluster_sizes_;
  std::chrono::steady_clock::time_point saved_ = std::chrono::steady_clock::now();
};

}  // namespace akin
