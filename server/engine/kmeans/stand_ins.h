#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/cells.h"
#include "server/engine/kmeans/packed_rows.h"
#include "server/engine/kmeans/solution.h"

namespace akin {

// The rows on which a method tries its many starts: cells where that saves time, else the data itself.
class StandIns {
 public:
  // `all` holds `points`, and outlives the result. `clusters` is as for Pack.
  static absl::StatusOr<StandIns> Make(const Points& points, const PackedRows& all, RowIndex cells, int clusters,
                                       Run& run);

  const PackedRows& rows() const { return packed_ ? *packed_ : *all_; }

  // Searches locally on all rows from those of `leaders`, which were found on the stand-ins and come best first,
  // that are close to the best. Returns the best outcome.
  absl::StatusOr<Solution> Polish(const std::vector<Solution>& leaders, Keep keep, const Run& run) const;

 private:
  const PackedRows* all_ = nullptr;
  CellMeans cells_;
  std::unique_ptr<const Points> means_;
  std::unique_ptr<const PackedRows> packed_;
};

// Puts `solution` in its place among `leaders`, best first, and keeps at most `capacity`. Of solutions with nearly the
// same centers, only the best stays.
void OfferSolution(Solution solution, std::size_t capacity, std::vector<Solution>& leaders);

}  // namespace akin
