#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/clustering.h"
#include "server/engine/questions/beliefs.h"

namespace akin {

// The cluster id of each row of `beliefs`, such that every answer that holds is kept.
Assignments LabelBelievedRows(const Knowledge& known, const Beliefs& beliefs);

// The same for all rows of the data, with a model for others.
absl::StatusOr<Clustering> LabelAllRows(const Geometry& geometry, const Knowledge& known, Run& run);

}  // namespace akin
