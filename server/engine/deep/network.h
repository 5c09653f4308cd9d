#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"
#include "server/engine/core/random.h"

namespace akin {

// Fully connected layers. Each has a row for every input and a last row of biases. All but the last layer of a network
// are rectified.
using Layers = std::vector<FloatMatrix>;

// The layers from sizes[0] to sizes[1] units and so on.
Layers RandomLayers(std::span<const int> sizes, Random random);
Parameters SaveLayers(const Layers& layers);
Layers LoadLayers(const Parameters& saved);

// Takes the gradient of one layer. Nothing reads that layer's weights afterwards, so it may change them.
using GradientSink = absl::FunctionRef<void(int layer, const ConstRef<float>& gradient)>;

// Rows on their way through a network and back. It keeps its memory from one batch to the next.
class NetworkPass {
 public:
  const FloatMatrix& Forward(std::span<const FloatMatrix> layers, const ConstRef<float>& inputs);

  // Follows Forward on the same arguments. `gradient` is that of the loss by the outputs. Layers come last first, and
  // are numbered from `first_number`. `by_inputs`, unless null, gets the gradient by the inputs.
  void Backward(std::span<const FloatMatrix> layers, const ConstRef<float>& inputs, const FloatMatrix& gradient,
                int first_number, GradientSink sink, FloatMatrix* by_inputs);

 private:
  std::vector<FloatMatrix> outputs_;
  std::vector<FloatMatrix> by_outputs_;
  // One layer's at a time, so that it is still in the cache when the optimizer reads it.
  std::vector<float> by_weights_;
};

// The moments that Adam keeps for each weight.
class Adam {
 public:
  explicit Adam(const Layers& layers);
  explicit Adam(const Parameters& saved);
  Parameters Save() const;

  // Call it before the updates of each step.
  void BeginStep(double rate);
  void Update(int layer, const ConstRef<float>& gradient, FloatMatrix& weights);

 private:
  Layers means_;
  Layers squares_;
  double steps_ = 0;
  float corrected_rate_ = 0;
};

}  // namespace akin
