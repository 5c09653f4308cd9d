#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

struct PrecisionRecall {
  double precision = 0;
  double recall = 0;
  double f = 0;  // Their harmonic mean.
};

struct ClassAgreement {
  std::int32_t label = 0;
  RowIndex rows = 0;
  // Its cluster in the best one-to-one matching, or -1; without one, its scores are 0.
  std::int32_t cluster = -1;
  PrecisionRecall scores;
};

struct Agreement {
  RowIndex rows = 0;  // Those that were scored. If there are none, every score is 0.
  // The share of rows whose cluster is matched to their class.
  double accuracy = 0;
  std::vector<ClassAgreement> classes;  // By ascending label.
  PrecisionRecall by_class;             // Unweighted means over the classes.
  PrecisionRecall by_pair;              // Of the claim "these two rows belong together".
  double nmi = 0;                       // Normalized by the arithmetic mean of the entropies.
  double ari = 0;
};

// Compares two labellings of the same rows. Ids need not be contiguous; a row with a negative one is left out.
Agreement MeasureAgreement(std::span<const std::int32_t> classes, std::span<const std::int32_t> clusters);

}  // namespace akin
