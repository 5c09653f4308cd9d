#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "server/engine/core/clustering.h"
#include "server/engine/features/pca.h"
#include "server/engine/subspace/kernel_map.h"

namespace akin {

// Parameters::kind of a saved subspace model.
inline constexpr std::string_view kSubspaceModelKind = "subspace";

// A model that projects each row, passes it through `kernels` if there are any, and places it with its nearest center.
// The axes of `projection` need not be orthonormal.
std::shared_ptr<const Model> MakeSubspaceModel(Pca projection, std::optional<KernelMap> kernels, Matrix centers);
std::shared_ptr<const Model> LoadSubspaceModel(const Parameters& parameters);

}  // namespace akin
