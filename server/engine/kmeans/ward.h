#pragma once

#include "server/engine/core/matrix.h"

namespace akin {

// Merges the two weighted centers whose union adds the least error, until `count` are left. No weight is 0.
Matrix WardMerge(Matrix centers, Eigen::VectorXd weights, RowIndex count);

}  // namespace akin
