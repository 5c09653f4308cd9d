#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/clustering.h"

namespace akin {

// What a model makes of some points, a row for each. All values are finite.
struct Codes {
  FloatMatrix values;
  // These two are empty unless the model is an autoencoder.
  FloatMatrix memberships;  // A column for each cluster.
  FloatMatrix errors;       // One column: the squared distance from a point to its reconstruction.
};

// A model that has learned coordinates of its own, in which it places rows.
class CodingModel : public Model {
 public:
  virtual int code_size() const = 0;
  virtual int membership_count() const { return 0; }

  // The codes alone.
  virtual absl::StatusOr<FloatMatrix> Encode(const Points& points, Run& run) const = 0;
  virtual absl::StatusOr<Codes> Explain(const Points& points, Run& run) const {
    absl::StatusOr<FloatMatrix> values = Encode(points, run);
    if (!values.ok()) return values.status();
    return Codes{.values = *std::move(values)};
  }
};

}  // namespace akin
