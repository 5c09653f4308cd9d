#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>

#include "server/engine/core/product.h"
#include "server/engine/deep/autoencoder.h"
#include "server/engine/deep/terms.h"
#include "tests/support/random_matrix.h"

namespace akin {
namespace {

FloatMatrix NormalFloats(RowIndex rows, RowIndex columns, std::uint64_t seed) {
  return NormalMatrix(rows, columns, seed).cast<float>();
}

FloatMatrix RandomTargets(RowIndex rows, RowIndex clusters) {
  FloatMatrix targets = NormalFloats(rows, clusters, 5).cwiseAbs();
  for (auto row : targets.rowwise()) row /= row.sum();
  return targets;
}

// The distance of `gradient` from the central differences of `loss` by each of `values`, as a share of their length.
double GradientError(FloatMatrix& values, const FloatMatrix& gradient, float step,
                     const std::function<double()>& loss) {
  FloatMatrix differences = gradient;
  for (RowIndex index = 0; index < values.size(); ++index) {
    const float value = values.data()[index];
    values.data()[index] = value + step;
    const double above = loss();
    values.data()[index] = value - step;
    differences.data()[index] = static_cast<float>((above - loss()) / (2 * step));
    values.data()[index] = value;
  }
  return (gradient - differences).norm() / differences.norm();
}

TEST(GradientTest, EachTermAgreesWithFiniteDifferences) {
  const FloatMatrix inputs = NormalFloats(12, 7, 2);
  const FloatMatrix centers = NormalFloats(4, 7, 3);
  const FloatMatrix targets = RandomTargets(12, 4);
  constexpr float kWeight = 1.5F;
  using Term = std::function<double(const FloatMatrix&, FloatMatrix&)>;
  const std::map<std::string, Term> terms = {
      {"reconstruction", [&](auto& codes, auto& out) { return ReconstructionLoss(codes, inputs, kWeight, out); }},
      {"attraction", [&](auto& codes, auto& out) { return AttractionLoss(codes, kWeight, out); }},
      {"repulsion", [&](auto& codes, auto& out) { return RepulsionLoss(codes, kWeight, out); }},
      {"sparsity", [&](auto& codes, auto& out) { return GroupSparsityLoss(codes, 3, 2, kWeight, out); }},
      {"clustering", [&](auto& codes, auto& out) { return ClusteringLoss(codes, centers, targets, kWeight, out); }}};
  for (const auto& term : terms) {
    FloatMatrix codes = NormalFloats(12, 7, 1);
    FloatMatrix gradient = FloatMatrix::Zero(12, 7);
    term.second(codes, gradient);
    FloatMatrix unused = gradient;
    EXPECT_LT(GradientError(codes, gradient, 0.01F, [&] { return kWeight * term.second(codes, unused); }), 0.002)
        << term.first;
  }
}

TEST(GradientTest, BackpropagationOfEachTermAgreesWithFiniteDifferencesInEveryLayer) {
  // Weights are reconstruction, locality, repulsion, sparsity and lambda. 17 units pass the width of any vector.
  const std::map<std::string, LossWeights> mixes = {
      {"reconstruction", {1, 0, 0, 0, 0}}, {"attraction", {0, 1, 0, 0, 0}}, {"repulsion", {0, 0.01, 100, 0, 0}},
      {"sparsity", {0, 0, 0, 1, 0}},       {"clustering", {0, 0, 0, 0, 1}}, {"all", {2, 0.5, 3, 0.7, 0.3}}};
  const TrainingBatch batch{5, 2 * NormalFloats(10, 4, 1), NormalFloats(3, 6, 2), RandomTargets(5, 3)};
  for (const auto& mix : mixes) {
    Autoencoder network = Autoencoder::Start(std::vector{4, 17, 5, 6}, 3, 2, Random(1));
    Backpropagation backpropagation;
    const auto loss = [&] { return backpropagation.Forward(network, batch, mix.second).total; };
    loss();
    Layers gradients(network.layers.size());
    backpropagation.Backward(network, batch, [&](int layer, const ConstRef<float>& by) { gradients[layer] = by; });
    // Only reconstruction depends on the decoder.
    const size_t layers = mix.second.reconstruction > 0 ? gradients.size() : network.encoder().size();
    for (size_t layer = 0; layer < layers; ++layer) {
      EXPECT_LT(GradientError(network.layers[layer], gradients[layer], 0.001F, loss), 0.01)
          << mix.first << " " << layer;
    }
  }
}

TEST(TermsTest, ValuesMatchThoseWorkedByHand) {
  const FloatMatrix codes{{0, 0}, {3, 4}};
  FloatMatrix unused = codes;
  EXPECT_NEAR(ReconstructionLoss(codes, FloatMatrix::Zero(2, 2), 1, unused), 25.0 / 4, 1e-5);
  EXPECT_NEAR(AttractionLoss(codes, 1, unused), std::log(26), 1e-5);
  EXPECT_NEAR(RepulsionLoss(codes, 1, unused), std::log(26 / 25.1), 1e-5);
  EXPECT_NEAR(GroupSparsityLoss(codes.bottomRows(1), 2, 5, 1, unused.topRows(1)), 7 / (5 * std::sqrt(2)), 1e-3);
  const FloatMatrix memberships = FuzzyMemberships(codes, codes);
  EXPECT_NEAR(memberships(0, 0), 26.0 / 27, 1e-6);
  EXPECT_NEAR(ClusteringLoss(codes, codes, FloatMatrix::Identity(2, 2), 1, unused), std::log(27.0 / 26), 1e-5);
  EXPECT_NEAR(SharpenedTargets(FloatMatrix{{0.6F, 0.4F}}, Eigen::RowVector2f(3, 1))(0, 0), 0.12 / 0.28, 1e-6);
}

TEST(AdamTest, FirstStepMovesEachWeightByTheRateAgainstItsGradient) {
  Layers layers = {FloatMatrix::Zero(3, 7)};
  const FloatMatrix gradient = NormalFloats(3, 7, 1);
  Adam adam(layers);
  adam.BeginStep(0.1);
  adam.Update(0, gradient, layers[0]);
  EXPECT_TRUE(layers[0].isApprox(-0.1F * gradient.cwiseSign(), 1e-4F));
}

TEST(BatchProductTest, OverwritesItsOutputWhicheverSideIsCut) {
  for (const auto& [rows, columns] : {std::pair(700, 9), std::pair(9, 700), std::pair(1, 1)}) {
    const FloatMatrix left = NormalFloats(rows, 5, 1);
    const FloatMatrix right = NormalFloats(5, columns, 2);
    for (const Transposed transposed : {Transposed::kNeither, Transposed::kLeft, Transposed::kRight}) {
      FloatMatrix out = FloatMatrix::Constant(rows, columns, NAN);
      SetBatchProduct(transposed == Transposed::kLeft ? FloatMatrix(left.transpose()) : left,
                      transposed == Transposed::kRight ? FloatMatrix(right.transpose()) : right, transposed, out);
      EXPECT_TRUE(out.isApprox(left.lazyProduct(right)));
    }
  }
}

}  // namespace
}  // namespace akin
