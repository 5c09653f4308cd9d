#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/engine/core/clustering.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

inline constexpr std::string_view kMinkowskiModelKind = "minkowski";

struct MinkowskiOptions {
  int clusters = 8;
  // A row costs the sum of feature weight x |difference|^order: 1 leads to medians and 2 to means. With infinity it
  // costs the largest feature weight x |difference|, and the centers are mid-ranges.
  double order = 1;
  std::vector<double> feature_weights;  // Empty if all are 1.
  int restarts = 4;
  int max_iterations = 100;
  std::uint64_t seed = 0;
  std::span<const double> weights;  // As in KMeansOptions.
};

struct MinkowskiClustering : Clustering {
  Matrix centers;  // 0 in a feature of weight 0.
};

// k-means under a Minkowski distance. The objective is the weighted sum of the rows' costs. Fails as KMeans does.
absl::StatusOr<MinkowskiClustering> MinkowskiKMeans(const Points& points, const MinkowskiOptions& options, Run& run);

std::shared_ptr<const Model> LoadMinkowskiModel(const Parameters& parameters);

}  // namespace akin
