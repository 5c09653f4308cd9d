#pragma once

#include <memory>
#include <vector>

#include "server/engine/core/points.h"

namespace akin {

struct WeightedPoints {
  std::shared_ptr<const Points> points;
  double weight = 1;
};

// The parts side by side, each times its weight, computed on each read. It is sparse if any part is.
std::shared_ptr<const Points> JoinPoints(std::vector<WeightedPoints> parts);

}  // namespace akin
