#pragma once

#include <cmath>
#include <memory>
#include <string_view>

#include "server/engine/core/clustering.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"

namespace akin {

// Parameters::kind of a saved center model.
inline constexpr std::string_view kCenterModelKind = "centers";

// 1 - the distance to the nearest center over that to the next. Both are given squared.
inline float CenterConfidence(double nearest, double next) {
  return next > nearest ? 1 - std::sqrt(static_cast<float>(nearest / next)) : 0;
}

// A model that places each row with its nearest center.
std::shared_ptr<const Model> MakeCenterModel(Matrix centers);
std::shared_ptr<const Model> LoadCenterModel(const Parameters& parameters);

}  // namespace akin
