#pragma once

#include <cstddef>
#include <span>

// The vector loops of training that are not matrix products. Each runs on the calling thread.
namespace akin {

// Adds `bias` to each row of `values`, which is as wide as it, and with `rectify` raises what is negative to 0.
void AddBias(std::span<float> values, std::span<const float> bias, bool rectify);

// Zeroes `gradient` wherever the rectified `activations` are 0.
void GateGradient(std::span<float> gradient, const float* activations);

// Sets `sums` to the sum of the rows of `values`, which is as wide as it.
void SumRows(std::span<const float> values, std::span<float> sums);

inline constexpr float kAdamMeanDecay = 0.9F;
inline constexpr float kAdamSquareDecay = 0.99F;

// One step of Adam (Kingma and Ba, 2015). `rate` includes the correction of the moments' bias.
void AdamUpdate(std::span<float> weights, const float* gradient, float* means, float* squares, float rate);

}  // namespace akin
