#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/core/parameters.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/features/feature_options.h"
#include "server/engine/features/selection.h"

namespace akin {

// The fitted step from one kind of column to points. Immutable.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual absl::StatusOr<std::shared_ptr<const Points>> Encode(const Selection& cells, Run& run) const = 0;
  virtual Parameters Save() const = 0;
  virtual int dimensions() const = 0;
  // Appends a name for each dimension. By default, one for each part of each input.
  virtual void AppendNames(std::span<const Column> inputs, std::vector<std::string>& names) const;
  virtual bool unit_length() const { return false; }
};

struct FittedEncoder {
  std::shared_ptr<const Encoder> encoder;
  std::shared_ptr<const Points> points;
  std::vector<std::string> treatments;  // One for each selected column.
};

// Columns of numbers and dates, which are imputed together; or one matrix or embedding.
absl::StatusOr<FittedEncoder> FitNumberEncoder(const Selection& cells, const FeatureOptions& options, Run& run);
std::shared_ptr<const Encoder> LoadNumberEncoder(const Parameters& saved);

// One dimension for each of a column's commonest values, up to this many.
inline constexpr int kMostCategories = 100;
absl::StatusOr<FittedEncoder> FitCategoryEncoder(const Selection& cells, const FeatureOptions& options, Run& run);
std::shared_ptr<const Encoder> LoadCategoryEncoder(const Parameters& saved);

absl::StatusOr<FittedEncoder> FitTextEncoder(const Selection& cells, const FeatureOptions& options, Run& run);
std::shared_ptr<const Encoder> LoadTextEncoder(const Parameters& saved);

// A wide sparse column as counts of terms.
absl::StatusOr<FittedEncoder> FitCountEncoder(const Selection& cells, const FeatureOptions& options, Run& run);
std::shared_ptr<const Encoder> LoadCountEncoder(const Parameters& saved);

// A wide sparse column as measurements, scaled but not centered.
absl::StatusOr<FittedEncoder> FitSparseEncoder(const Selection& cells, const FeatureOptions& options, Run& run);
std::shared_ptr<const Encoder> LoadSparseEncoder(const Parameters& saved);

// "1 word", "2 words".
std::string Counted(std::int64_t count, std::string_view noun);

}  // namespace akin
