#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>

#include "server/engine/core/parameters.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/features/pca.h"

namespace akin {

// Turns points of any width into the few dense coordinates that neighbor graphs and the question loop work on.
class Reduction {
 public:
  static absl::StatusOr<Reduction> Fit(const Points& points, bool cosine, std::uint64_t seed, Run& run);
  static Reduction Load(const Parameters& saved);
  Parameters Save() const;

  // Whether the coordinates are the points' own columns, each with a meaning of its own.
  bool keeps_columns() const { return !pca_ && !cosine_; }
  int input_columns() const { return input_columns_; }

  FloatMatrix Apply(const Points& points, RowRange range) const;
  FloatMatrix Apply(const Points& points, std::span<const RowIndex> rows) const;

 private:
  FloatMatrix ApplyToAll(const Points& few) const;
  int output_columns() const { return pca_ ? pca_->components() : input_columns_; }

  int input_columns_ = 0;
  bool cosine_ = false;
  // Brings the columns that are kept to where their squares fit in a float.
  double scale_ = 1;
  std::optional<Pca> pca_;
};

}  // namespace akin
