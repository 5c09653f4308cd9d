#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/engine/core/parameters.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/features/feature_options.h"
#include "server/engine/features/table.h"

namespace akin {

// What was done with a column, for a person: "standardized; 2 missing values imputed by factor analysis".
struct ColumnNote {
  std::string column;
  std::string treatment;
};

// The fitted steps from a table's columns to points. Immutable, so safe to share between threads.
class Features {
 public:
  virtual ~Features() = default;

  // Finds each input by name; other columns are ignored. INVALID_ARGUMENT if one is absent, or has another width
  // or kind of value. The points keep `table` alive, and may read it lazily.
  virtual absl::StatusOr<std::shared_ptr<const Points>> Transform(std::shared_ptr<const Table> table,
                                                                  Run& run) const = 0;
  virtual Parameters Save() const = 0;

  // The columns that Transform reads, in the order of the table that they were fitted on.
  virtual std::span<const Column> inputs() const = 0;
  // One for each column that was offered, used or not.
  virtual std::span<const ColumnNote> notes() const = 0;
  // The number of columns of the points.
  virtual int dimensions() const = 0;
  // A name for each of them: "age", "island=Dream", "text[3]". Built on each call.
  virtual std::vector<std::string> Names() const = 0;
  // Whether points have unit length (0 for an empty text), so that distance ranks pairs as the cosine does.
  virtual bool cosine() const = 0;
};

struct FittedFeatures {
  std::shared_ptr<const Features> features;
  // What Transform would give for the table, without the work of it.
  std::shared_ptr<const Points> points;
};

// Fits on the columns of `table` with these indexes. Ids and image links among them are noted and left out.
absl::StatusOr<FittedFeatures> FitFeatures(const std::shared_ptr<const Table>& table, std::span<const int> columns,
                                           const FeatureOptions& options, Run& run);

absl::StatusOr<std::shared_ptr<const Features>> LoadFeatures(const Parameters& saved);

// Transforms rows that are given as a bare matrix in the inputs' own units, such as starting centers. Its columns
// are the inputs side by side, which must all hold numbers.
absl::StatusOr<Matrix> TransformMatrix(const Features& features, const Matrix& rows);

}  // namespace akin
