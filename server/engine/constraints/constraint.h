#pragma once

#include "server/engine/core/matrix.h"

namespace akin {

// A must-link if `same`, and else a cannot-link.
struct PairConstraint {
  RowIndex left = 0;
  RowIndex right = 0;
  bool same = false;

  bool BrokenBy(const Labels& labels) const { return (labels[left] == labels[right]) != same; }
};

}  // namespace akin
