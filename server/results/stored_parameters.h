#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/engine/core/clustering.h"
#include "server/engine/core/parameters.h"
#include "server/engine/features/features.h"
#include "server/results/stored.pb.h"

namespace akin {

stored::Parameters ToStored(const Parameters& parameters);
Parameters FromStored(const stored::Parameters& stored);

// Loads a model of any kind.
absl::StatusOr<std::shared_ptr<const Model>> LoadModel(const stored::Parameters& stored);

// Loads features of any kind.
absl::StatusOr<std::shared_ptr<const Features>> LoadStoredFeatures(const stored::Parameters& stored);

}  // namespace akin
