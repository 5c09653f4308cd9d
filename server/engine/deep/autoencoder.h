#pragma once

#include <span>

#include "server/engine/deep/network.h"

namespace akin {

// Codes lie on a sphere. Were they free to shrink, that would satisfy locality and sparsity and teach nothing.
struct Autoencoder {
  // `sizes` are those of the encoder, from the input to the code. The decoder mirrors them.
  static Autoencoder Start(std::span<const int> sizes, int groups, float radius, Random random);
  static Autoencoder Load(const Parameters& saved);
  Parameters Save() const;

  std::span<const FloatMatrix> encoder() const { return std::span(layers).first(layers.size() / 2); }
  std::span<const FloatMatrix> decoder() const { return std::span(layers).last(layers.size() / 2); }
  int code_size() const { return static_cast<int>(encoder().back().cols()); }

  FloatMatrix Encode(const ConstRef<float>& inputs) const;
  FloatMatrix Decode(const ConstRef<float>& codes) const;

  Layers layers;
  int groups = 1;  // Of code units, for the sparsity term.
  float radius = 1;
};

// The total is lambda x clustering + (1 - lambda) x the weighted sum of the rest.
struct LossWeights {
  double reconstruction = 1;
  double locality = 1;
  double repulsion = 30;  // Locality is attraction + this x repulsion.
  double sparsity = 0.05;
  double lambda = 0.3;
};

// Means over rows. Only the total is weighted. A term that is not in use is 0.
struct Losses {
  double reconstruction = 0;
  double locality = 0;
  double sparsity = 0;
  double clustering = 0;
  double total = 0;

  void Add(const Losses& other, double share);
};

struct TrainingBatch {
  RowIndex rows = 0;
  // The rows. If a neighbor of each follows, there is a locality term.
  FloatMatrix inputs;
  // If these are given, there is a clustering term: the centers, and each row's wanted memberships.
  FloatMatrix centers;
  FloatMatrix targets;
};

// Computes losses and gradients, and keeps its memory from one batch to the next.
class Backpropagation {
 public:
  Losses Forward(const Autoencoder& network, const TrainingBatch& batch, const LossWeights& weights);
  // The gradient of the total that Forward has just returned for the same arguments.
  void Backward(const Autoencoder& network, const TrainingBatch& batch, GradientSink sink);

 private:
  NetworkPass encoding_;
  NetworkPass decoding_;
  FloatMatrix codes_;
  Eigen::VectorXf stretches_;  // What brought each code onto the sphere.
  FloatMatrix by_codes_;
  FloatMatrix by_outputs_;
  FloatMatrix by_decoded_;
};

}  // namespace akin
