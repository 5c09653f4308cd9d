#include "server/engine/deep/autoencoder.h"

#include <cmath>
#include <vector>

#include "server/engine/core/parallel.h"
#include "server/engine/deep/terms.h"

namespace akin {
namespace {

// Returns the factor of each row.
Eigen::VectorXf StretchToSphere(FloatMatrix& codes, float radius) {
  Eigen::VectorXf stretches(codes.rows());
  for (RowIndex row = 0; row < codes.rows(); ++row) {
    stretches[row] = radius / std::sqrt(codes.row(row).squaredNorm() + 1e-12F);
    codes.row(row) *= stretches[row];
  }
  return stretches;
}

FloatMatrix PassThrough(std::span<const FloatMatrix> layers, const ConstRef<float>& inputs) {
  FloatMatrix outputs(inputs.rows(), layers.back().cols());
  ForEachBlock(inputs.rows(), [&](RowRange block) {
    NetworkPass pass;
    ForEachPart(block, kBlockRows / 4, [&](RowRange part) {
      outputs.middleRows(part.first, part.count) = pass.Forward(layers, inputs.middleRows(part.first, part.count));
    });
  });
  return outputs;
}

}  // namespace

Autoencoder Autoencoder::Start(std::span<const int> sizes, int groups, float radius, Random random) {
  std::vector<int> mirrored(sizes.begin(), sizes.end());
  mirrored.insert(mirrored.end(), sizes.rbegin() + 1, sizes.rend());
  return {RandomLayers(mirrored, random), groups, radius};
}

Autoencoder Autoencoder::Load(const Parameters& saved) {
  return {LoadLayers(saved), static_cast<int>(saved.scalars.at("groups")),
          static_cast<float>(saved.scalars.at("radius"))};
}

Parameters Autoencoder::Save() const {
  Parameters saved = SaveLayers(layers);
  saved.scalars = {{"groups", groups}, {"radius", radius}};
  return saved;
}

FloatMatrix Autoencoder::Encode(const ConstRef<float>& inputs) const {
  FloatMatrix codes = PassThrough(encoder(), inputs);
  StretchToSphere(codes, radius);
  return codes;
}

FloatMatrix Autoencoder::Decode(const ConstRef<float>& codes) const { return PassThrough(decoder(), codes); }

void Losses::Add(const Losses& other, double share) {
  reconstruction += share * other.reconstruction;
  locality += share * other.locality;
  sparsity += share * other.sparsity;
  clustering += share * other.clustering;
  total += share * other.total;
}

Losses Backpropagation::Forward(const Autoencoder& network, const TrainingBatch& batch, const LossWeights& weights) {
  codes_ = encoding_.Forward(network.encoder(), batch.inputs);
  stretches_ = StretchToSphere(codes_, network.radius);
  const ConstRef<float> own = codes_.topRows(batch.rows);
  const FloatMatrix& outputs = decoding_.Forward(network.decoder(), own);
  by_outputs_.setZero(outputs.rows(), outputs.cols());
  by_codes_.setZero(codes_.rows(), codes_.cols());
  MutableRef<float> by_own = by_codes_.topRows(batch.rows);

  const double lambda = batch.targets.size() > 0 ? weights.lambda : 0;
  const auto share = [&](double weight) { return static_cast<float>((1 - lambda) * weight); };
  Losses losses;
  losses.reconstruction =
      ReconstructionLoss(outputs, batch.inputs.topRows(batch.rows), share(weights.reconstruction), by_outputs_);
  if (batch.inputs.rows() > batch.rows) {
    losses.locality = AttractionLoss(codes_, share(weights.locality), by_codes_);
    losses.locality += weights.repulsion * RepulsionLoss(own, share(weights.locality * weights.repulsion), by_own);
  }
  if (weights.sparsity > 0) {
    losses.sparsity = GroupSparsityLoss(own, network.groups, network.radius, share(weights.sparsity), by_own);
  }
  if (lambda > 0) {
    losses.clustering = ClusteringLoss(own, batch.centers, batch.targets, static_cast<float>(lambda), by_own);
  }
  losses.total = (share(weights.reconstruction) * losses.reconstruction) + (share(weights.locality) * losses.locality) +
                 (share(weights.sparsity) * losses.sparsity) + (lambda * losses.clustering);
  return losses;
}

void Backpropagation::Backward(const Autoencoder& network, const TrainingBatch& batch, GradientSink sink) {
  decoding_.Backward(network.decoder(), codes_.topRows(batch.rows), by_outputs_,
                     static_cast<int>(network.encoder().size()), sink, &by_decoded_);
  by_codes_.topRows(batch.rows) += by_decoded_;
  for (RowIndex row = 0; row < codes_.rows(); ++row) {
    // A move along the radius changes nothing.
    const float radial = by_codes_.row(row).dot(codes_.row(row)) / (network.radius * network.radius);
    by_codes_.row(row) = stretches_[row] * (by_codes_.row(row) - (radial * codes_.row(row)));
  }
  encoding_.Backward(network.encoder(), batch.inputs, by_codes_, 0, sink, nullptr);
}

}  // namespace akin
