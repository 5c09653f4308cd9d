#pragma once

#include <memory>
#include <string_view>

#include "server/engine/core/clustering.h"

namespace akin {

// Parameters::kind of a saved weighted model.
inline constexpr std::string_view kWeightedModelKind = "weighted_centers";

// A model that places a row in the cluster c with the least sum over j of weights(c, j) (row[j] - centers(c, j))^2.
std::shared_ptr<const Model> MakeWeightedModel(Matrix centers, Matrix weights);
std::shared_ptr<const Model> LoadWeightedModel(const Parameters& parameters);

}  // namespace akin
