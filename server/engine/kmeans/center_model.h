#pragma once

#include <memory>
#include <string_view>

#include "server/engine/core/clustering.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"

namespace akin {

// Parameters::kind of a saved center model.
inline constexpr std::string_view kCenterModelKind = "centers";

// A model that places each row with its nearest center. Its confidence is 1 - the distance to that center over the
// distance to the next.
std::shared_ptr<const Model> MakeCenterModel(Matrix centers);
std::shared_ptr<const Model> LoadCenterModel(const Parameters& parameters);

}  // namespace akin
