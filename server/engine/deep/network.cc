#include "server/engine/deep/network.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/deep/elementwise.h"

namespace akin {
namespace {

template <typename Values>
auto SpanOf(Values&& values) {
  return std::span(values.data(), values.size());
}

ConstRef<float> WithoutBias(const FloatMatrix& layer) { return layer.topRows(layer.rows() - 1); }

}  // namespace

Layers RandomLayers(std::span<const int> sizes, Random random) {
  Layers layers;
  for (size_t from = 0; from + 1 < sizes.size(); ++from) {
    const double reach = 1 / std::sqrt(sizes[from]);
    for (float& weight : SpanOf(layers.emplace_back(sizes[from] + 1, sizes[from + 1]))) {
      weight = static_cast<float>(reach * ((2 * random.Uniform()) - 1));
    }
  }
  return layers;
}

Parameters SaveLayers(const Layers& layers) {
  Parameters saved{.kind = "layers"};
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    saved.matrices[std::to_string(layer)] = layers[layer].cast<double>();
  }
  return saved;
}

Layers LoadLayers(const Parameters& saved) {
  Layers layers(saved.matrices.size());
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    layers[layer] = saved.matrices.at(std::to_string(layer)).cast<float>();
  }
  return layers;
}

const FloatMatrix& NetworkPass::Forward(std::span<const FloatMatrix> layers, const ConstRef<float>& inputs) {
  outputs_.resize(layers.size());
  for (size_t index = 0; index < layers.size(); ++index) {
    const FloatMatrix& layer = layers[index];
    FloatMatrix& output = outputs_[index];
    output.resize(inputs.rows(), layer.cols());
    SetBatchProduct(index == 0 ? inputs : ConstRef<float>(outputs_[index - 1]), WithoutBias(layer),
                    Transposed::kNeither, output);
    AddBias(SpanOf(output), SpanOf(layer.row(layer.rows() - 1)), index + 1 < layers.size());
  }
  return outputs_.back();
}

void NetworkPass::Backward(std::span<const FloatMatrix> layers, const ConstRef<float>& inputs,
                           const FloatMatrix& gradient, int first_number, GradientSink sink, FloatMatrix* by_inputs) {
  by_outputs_.resize(layers.size() - 1);
  for (int index = static_cast<int>(layers.size()) - 1; index >= 0; --index) {
    const FloatMatrix& layer = layers[index];
    const FloatMatrix& by_output = index + 1 == std::ssize(layers) ? gradient : by_outputs_[index];
    FloatMatrix* const by_input = index == 0 ? by_inputs : &by_outputs_[index - 1];
    if (std::ssize(by_weights_) < layer.size()) by_weights_.resize(layer.size());
    Eigen::Map<FloatMatrix> by_weights(by_weights_.data(), layer.rows(), layer.cols());
    ParallelFor(by_input == nullptr ? 1 : 2, [&](std::int64_t task) {
      if (task == 0) {
        SetBatchProduct(index == 0 ? inputs : ConstRef<float>(outputs_[index - 1]), by_output, Transposed::kLeft,
                        by_weights.topRows(layer.rows() - 1));
        return SumRows(SpanOf(by_output), SpanOf(by_weights.row(layer.rows() - 1)));
      }
      by_input->resize(inputs.rows(), layer.rows() - 1);
      SetBatchProduct(by_output, WithoutBias(layer), Transposed::kRight, *by_input);
      if (index > 0) GateGradient(SpanOf(*by_input), outputs_[index - 1].data());
    });
    sink(first_number + index, by_weights);
  }
}

Adam::Adam(const Layers& layers) : means_(layers) {
  for (FloatMatrix& mean : means_) mean.setZero();
  squares_ = means_;
}

Adam::Adam(const Parameters& saved)
    : means_(LoadLayers(saved.parts.at(0))),
      squares_(LoadLayers(saved.parts.at(1))),
      steps_(saved.scalars.at("steps")) {}

Parameters Adam::Save() const {
  return {.kind = "adam", .scalars = {{"steps", steps_}}, .parts = {SaveLayers(means_), SaveLayers(squares_)}};
}

void Adam::BeginStep(double rate) {
  ++steps_;
  corrected_rate_ = static_cast<float>(rate * std::sqrt(1 - std::pow(kAdamSquareDecay, steps_)) /
                                       (1 - std::pow(kAdamMeanDecay, steps_)));
}

void Adam::Update(int layer, const ConstRef<float>& gradient, FloatMatrix& weights) {
  constexpr RowIndex kPart = RowIndex{1} << 16;
  ParallelFor((weights.size() + kPart - 1) / kPart, [&](std::int64_t part) {
    const RowIndex first = part * kPart;
    AdamUpdate(SpanOf(weights).subspan(first, std::min(kPart, weights.size() - first)), gradient.data() + first,
               means_[layer].data() + first, squares_[layer].data() + first, corrected_rate_);
  });
}

}  // namespace akin
