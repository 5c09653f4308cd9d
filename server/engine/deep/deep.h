#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/deep/deep_model.h"
#include "server/engine/deep/deep_options.h"
#include "server/engine/deep/training_state.h"

namespace akin {

// Its model is a DeepModel, its objective the last epoch's total loss, and its iterations the epochs.
struct DeepClustering : Clustering {
  std::vector<EpochLosses> epochs;
  // Those that a checkpoint spared this run.
  int resumed_epochs = 0;
  RowIndex learned_rows = 0;
  // If not 0, the neighbor graph fell into this many pieces, and they or k-means on the inputs gave the targets.
  int pieces = 0;
};

// The sizes of the encoder that Deep makes for such points, from the most inputs that it can have to its codes.
std::vector<int> PlanEncoder(int columns, bool sparse, const DeepOptions& options);

// Trains an autoencoder whose codes keep neighbors close, finds centers among the codes by k-means, and trains on with
// the clustering loss of Xie, Girshick and Farhadi (2016). Returns INVALID_ARGUMENT for options out of range, and
// OUT_OF_RANGE, naming the option to change, if training diverges.
absl::StatusOr<DeepClustering> Deep(const Points& points, const DeepOptions& options, Run& run);

// Continues from `earlier`, which gave the first rows of `points` the `earlier_labels`. Learns from the other rows and
// a sample of those, which are taught to stay in their clusters. New kinds of rows get the next ids.
absl::StatusOr<DeepClustering> UpdateDeep(const Points& points, const DeepModel& earlier,
                                          std::span<const std::int32_t> earlier_labels, const DeepOptions& options,
                                          Run& run);

}  // namespace akin
