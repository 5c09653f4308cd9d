#include "server/engine/deep/elementwise.h"

#include <algorithm>

#include "server/engine/core/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/deep/elementwise.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls body(tag, index) for each whole vector below `count`, and then for each value that is left.
template <typename Body>
HWY_INLINE void ForEachVector(std::size_t count, const Body& body) {
  const hn::ScalableTag<float> tag;
  std::size_t index = 0;
  for (; index + hn::Lanes(tag) <= count; index += hn::Lanes(tag)) body(tag, index);
  for (; index < count; ++index) body(hn::CappedTag<float, 1>(), index);
}

void AddBiasToRows(float* values, std::size_t count, const float* bias, std::size_t width, bool rectify) {
  for (float* row = values; row != values + count; row += width) {
    ForEachVector(width, [=](auto tag, std::size_t at) HWY_ATTR {
      const auto sum = hn::Add(hn::LoadU(tag, row + at), hn::LoadU(tag, bias + at));
      hn::StoreU(rectify ? hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(tag)), sum) : sum, tag, row + at);
    });
  }
}

void GateValues(float* gradient, std::size_t count, const float* activations) {
  ForEachVector(count, [=](auto tag, std::size_t at) HWY_ATTR {
    const auto open = hn::Gt(hn::LoadU(tag, activations + at), hn::Zero(tag));
    hn::StoreU(hn::IfThenElseZero(open, hn::LoadU(tag, gradient + at)), tag, gradient + at);
  });
}

void AddUpRows(const float* values, std::size_t count, float* sums, std::size_t width) {
  std::fill_n(sums, width, 0.0F);
  for (const float* row = values; row != values + count; row += width) {
    ForEachVector(width, [=](auto tag, std::size_t at) HWY_ATTR {
      hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), hn::LoadU(tag, row + at)), tag, sums + at);
    });
  }
}

void StepWeights(float* weights, std::size_t count, const float* gradient, float* means, float* squares, float rate) {
  ForEachVector(count, [=](auto tag, std::size_t at) HWY_ATTR {
    // The moments of a unit that never fires would decay into denormals, which are slow.
    const auto tiny = hn::Set(tag, 1e-18F);
    const auto slope = hn::LoadU(tag, gradient + at);
    const auto blend = [&](const float* old, float decay, auto fresh) HWY_ATTR {
      return hn::MulAdd(hn::LoadU(tag, old + at), hn::Set(tag, decay), hn::Mul(fresh, hn::Set(tag, 1 - decay)));
    };
    auto mean = blend(means, kAdamMeanDecay, slope);
    mean = hn::IfThenZeroElse(hn::Lt(hn::Abs(mean), tiny), mean);
    const auto square = blend(squares, kAdamSquareDecay, hn::MulAdd(slope, slope, tiny));
    hn::StoreU(mean, tag, means + at);
    hn::StoreU(square, tag, squares + at);
    const auto step = hn::Div(mean, hn::Sqrt(square));
    hn::StoreU(hn::NegMulAdd(step, hn::Set(tag, rate), hn::LoadU(tag, weights + at)), tag, weights + at);
  });
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {

HWY_EXPORT(AddBiasToRows);
HWY_EXPORT(GateValues);
HWY_EXPORT(AddUpRows);
HWY_EXPORT(StepWeights);

void AddBias(std::span<float> values, std::span<const float> bias, bool rectify) {
  HWY_DYNAMIC_DISPATCH(AddBiasToRows)(values.data(), values.size(), bias.data(), bias.size(), rectify);
}

void GateGradient(std::span<float> gradient, const float* activations) {
  HWY_DYNAMIC_DISPATCH(GateValues)(gradient.data(), gradient.size(), activations);
}

void SumRows(std::span<const float> values, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(AddUpRows)(values.data(), values.size(), sums.data(), sums.size());
}

void AdamUpdate(std::span<float> weights, const float* gradient, float* means, float* squares, float rate) {
  HWY_DYNAMIC_DISPATCH(StepWeights)(weights.data(), weights.size(), gradient, means, squares, rate);
}

}  // namespace akin
#endif
