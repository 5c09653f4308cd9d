#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/engine/core/run.h"
#include "server/engine/features/feature_options.h"
#include "server/engine/features/table.h"
#include "server/engine/metrics/number_sums.h"

namespace akin {

// Something that sets a cluster apart from the other rows.
struct Trait {
  enum class Kind : std::uint8_t { kNumber, kDate, kCategory, kWord };

  Kind kind = Kind::kNumber;
  std::string column;  // "age", or "pixels[12]" for a part of a wide column.
  std::string term;    // The category or word.
  // In the cluster and in all rows: the mean in the column's own units, or the share of rows that have the term.
  double value = 0;
  double overall = 0;
  // The correlation of the trait with being in the cluster: from -1 to 1, and above 0 where it is higher there.
  double strength = 0;
  // For a person: "high mass (5076 vs 4202)", "island = Biscoe (100% vs 49%)", "\"election\" (43% vs 9%)".
  std::string phrase;
};

struct ClusterDescription {
  RowIndex size = 0;
  std::vector<Trait> traits;  // Strongest first.
};

struct Description {
  std::vector<ClusterDescription> clusters;
  // Each cluster's mean of the dense numbers, dates and embeddings, in their own units; NaN where it has no value.
  Matrix centers;
  std::vector<std::string> center_names;  // One for each column of `centers`.
  // Whether categories and words were counted on a sample. Sizes and centers are always exact.
  bool sampled = false;
};

inline constexpr int kTraits = 8;

// Describes clusters by the given columns of `table`, with the stop words and seed of `options`. Labels are below
// `clusters`; a row with a negative one is left out. MeasureCompactness finds the typical rows. `summed` spares the one
// pass over all rows.
absl::StatusOr<Description> DescribeClusters(const Table& table, std::span<const int> columns,
                                             std::span<const std::int32_t> labels, int clusters,
                                             const FeatureOptions& options, Run& run, int traits = kTraits,
                                             const NumberSums* summed = nullptr);

}  // namespace akin
