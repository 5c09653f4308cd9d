#pragma once

#include <span>

namespace akin {

// Replaces each squared distance d by exp(-rate d), or with `rooted` by exp(-sqrt(rate d)). No result is below
// exp(-20), which keeps later products clear of denormal numbers.
void Decay(std::span<float> distances, float rate, bool rooted);

}  // namespace akin
