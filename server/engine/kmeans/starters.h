#pragma once

#include <absl/functional/function_ref.h>

#include "server/engine/core/matrix.h"
#include "server/engine/core/random.h"

namespace akin {

// How an incremental method looks for the next center: among the rows, or by a population that roams between them.
enum class Starter { kRows, kGenetic, kParticleSwarm, kAntColony, kBeeColony, kCuckoo };

// The value at each row of a matrix.
using BatchFunction = absl::FunctionRef<Eigen::VectorXd(const Matrix&)>;

// Evolves the rows of `population`, at least two, and returns the lowest point of `function` that was seen. Every step
// is scaled by the distances between members, so no bounds are needed. kRows only picks the best member.
Eigen::RowVectorXd MinimizeByPopulation(Starter starter, BatchFunction function, Matrix population, int generations,
                                        Random& random);

}  // namespace akin
