#pragma once

#include <absl/functional/function_ref.h>

#include <cmath>
#include <memory>
#include <span>
#include <string_view>

#include "server/engine/core/clustering.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"
#include "server/engine/kmeans/kmeans.h"

namespace akin {

// Parameters::kind of a saved center model.
inline constexpr std::string_view kCenterModelKind = "centers";

// 1 - the distance to the nearest center over that to the next. Both are given squared.
inline float CenterConfidence(double nearest, double next) {
  return next > nearest ? 1 - std::sqrt(static_cast<float>(nearest / next)) : 0;
}

// A model that places each row with its nearest center.
std::shared_ptr<const Model> MakeCenterModel(Matrix centers);
std::shared_ptr<const Model> LoadCenterModel(const Parameters& parameters);

// Labels the rows by their nearest center, holding only a few at a time. A center that no row is nearest to is moved
// onto the farthest row.
absl::StatusOr<CenterClustering> LabelRows(const Points& points, std::span<const double> weights, Matrix centers,
                                           Run& run);

// Model::Place for a model of `centers`, given how to find the two nearest of them for a few rows.
absl::StatusOr<Assignments> PlaceNearest(const Points& points, const Matrix& centers, const Run& run,
                                         absl::FunctionRef<void(RowRange, NearestOutput<double>)> find);

}  // namespace akin
