#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

struct Assignments {
  Labels labels;
  // For each row, from 0 (it could as well be in another cluster) to 1.
  std::vector<float> confidence;
};

// Places rows in the clusters that a method found. Immutable, so safe to share between threads.
class Model {
 public:
  virtual ~Model() = default;

  virtual absl::StatusOr<Assignments> Place(const Points& points, Run& run) const = 0;
  virtual Parameters Save() const = 0;
};

// What every method returns.
struct Clustering {
  Assignments assignments;
  int clusters = 0;
  // The value that the method minimized.
  double objective = 0;
  int iterations = 0;
  std::shared_ptr<const Model> model;
};

}  // namespace akin
