#pragma once

#include <vector>

#include "server/engine/core/clustering.h"
#include "server/engine/features/reduction.h"

namespace akin {

// Labelled points in the reduced space: the clusters' centers, or many of their rows.
struct Prototypes {
  FloatMatrix coordinates;
  Assignments assignments;
  // How many of the nearest vote. With 1, confidence comes from the distance to the second nearest.
  int voters = 1;

  Assignments Vote(const ConstRef<float>& rows) const;
};

// Places a row by the vote of its nearest prototypes.
class PrototypeModel final : public Model {
 public:
  PrototypeModel(Reduction reduction, Prototypes prototypes)
      : reduction_(std::move(reduction)), prototypes_(std::move(prototypes)) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override;
  Parameters Save() const override;

 private:
  Reduction reduction_;
  Prototypes prototypes_;
};

}  // namespace akin
