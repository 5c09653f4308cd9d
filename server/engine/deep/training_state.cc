#include "server/engine/deep/training_state.h"

#include <cmath>
#include <utility>

namespace akin {

TrainingState TrainingState::Start(Autoencoder network) {
  Adam adam(network.layers);
  return {std::move(network), std::move(adam)};
}

TrainingState TrainingState::Load(const Parameters& saved) {
  TrainingState state{.network = Autoencoder::Load(saved.parts.at(0)),
                      .adam = Adam(saved.parts.at(1)),
                      .centers = saved.matrices.at("centers").cast<float>(),
                      .stage = {.epochs = static_cast<int>(saved.scalars.at("epochs")),
                                .best_epoch = static_cast<int>(saved.scalars.at("best_epoch")),
                                .best_loss = saved.scalars.at("best_loss"),
                                .best_layers = LoadLayers(saved.parts.at(2))}};
  for (const auto row : saved.matrices.at("history").rowwise()) {
    state.history.push_back({{row[0], row[1], row[2], row[3], row[4]}});
    if (!std::isnan(row[5])) state.history.back().held_out = row[5];
  }
  return state;
}

Parameters TrainingState::Save() const {
  Matrix table(history.size(), 6);
  for (RowIndex epoch = 0; epoch < table.rows(); ++epoch) {
    const Losses& losses = history[epoch].trained;
    table.row(epoch) << losses.reconstruction, losses.locality, losses.sparsity, losses.clustering, losses.total,
        history[epoch].held_out.value_or(NAN);
  }
  Parameters saved{
      .kind = "training",
      .scalars = {{"epochs", stage.epochs}, {"best_epoch", stage.best_epoch}, {"best_loss", stage.best_loss}},
      .matrices = {{"centers", centers.cast<double>()}, {"history", table}}};
  saved.parts.push_back(network.Save());
  saved.parts.push_back(adam.Save());
  saved.parts.push_back(SaveLayers(stage.best_layers));
  return saved;
}

}  // namespace akin
