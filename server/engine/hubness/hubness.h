#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

inline constexpr int kUsualHubNeighbors = 10;

struct Hubness {
  int neighbors = 0;
  // If not 0, neighbors were found in this many principal components.
  int components = 0;
  // For each row, the number of rows that have it among their neighbors.
  std::vector<std::int32_t> occurrences;
  double skewness = 0;
  // The rows whose occurrences are more than two deviations above the mean, most first.
  std::vector<RowIndex> hubs;
  // As many of the rows that occur least. Among equals, those whose own neighbors are farthest come first.
  std::vector<RowIndex> outliers;
};

// The rows in which neighbors are sought: the points, or their principal components if a dense copy would be too large.
absl::StatusOr<FloatMatrix> SearchableRows(const Points& points, Run& run);

absl::StatusOr<Hubness> MeasureHubness(const FloatMatrix& rows, int neighbors, Run& run);
absl::StatusOr<Hubness> MeasureHubness(const Points& points, int neighbors, Run& run);

// Means over some rows. On large data they come from a sample.
struct SilhouetteParts {
  RowIndex rows = 0;
  double silhouette = 0;
  double own = 0;      // a: the distance to the rest of the row's cluster.
  double nearest = 0;  // b: the distance to the nearest other cluster.
};

struct SilhouetteByKind {
  SilhouetteParts hubs;
  SilhouetteParts outliers;
  SilhouetteParts regular;
};

// A row with a negative label is left out.
absl::StatusOr<SilhouetteByKind> MeasureSilhouetteByKind(const Points& points, const Hubness& hubness,
                                                         std::span<const std::int32_t> labels, int clusters, Run& run);

}  // namespace akin
