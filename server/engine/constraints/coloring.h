#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "server/engine/constraints/constraint_graph.h"
#include "server/engine/core/random.h"
#include "server/engine/core/run.h"

namespace akin {

struct Coloring {
  enum class Outcome : std::uint8_t { kColored, kImpossible, kUndecided };

  Outcome outcome = Outcome::kUndecided;
  // If colored: no two neighbors have the same.
  Labels colors;
  // If impossible: vertices that cannot be colored even on their own, as few as were found.
  std::vector<int> clash;
};

// Colors a graph, with cheap colors where it can. `costs` is vertices x colors. Given enough `steps` it always decides.
absl::StatusOr<Coloring> ColorGraph(const Adjacency& graph, const Matrix& costs, std::int64_t steps, Random random,
                                    const Run& run);

}  // namespace akin
