#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "server/engine/deep/autoencoder.h"

namespace akin {

struct EpochLosses {
  Losses trained;
  std::optional<double> held_out;  // The total on the held-out rows, after the epoch.
};

// All that training carries from one epoch to the next, and so all that a checkpoint holds.
struct TrainingState {
  // What belongs to one stage: first the autoencoder's alone, then the one with centers.
  struct Stage {
    int epochs = 0;
    int best_epoch = 0;
    double best_loss = std::numeric_limits<double>::infinity();
    Layers best_layers;  // Empty without held-out rows.
  };

  static TrainingState Start(Autoencoder network);
  static TrainingState Load(const Parameters& saved);
  Parameters Save() const;

  Autoencoder network;
  Adam adam;
  FloatMatrix centers;  // Empty in the first stage.
  Stage stage;
  std::vector<EpochLosses> history;
};

}  // namespace akin
