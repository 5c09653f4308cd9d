#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/engine/features/feature_options.h"
#include "server/engine/features/pca.h"

namespace akin {

// The indexes of the terms worth keeping, given the number of rows that have each: up to `most`, and those of a
// single row only if no others exist.
std::vector<int> UsefulTerms(std::span<const RowIndex> rows_per_term, int most);

// The steps from counts of terms to unit vectors: TF-IDF, then perhaps the sum of a dense vector for each term.
class TermSpace {
 public:
  // Learns the weights from `counts`, and reduces by truncated SVD as `options` say. `points` are the counts' own.
  static absl::StatusOr<TermSpace> ByTfidf(SparseRows counts, int terms, const FeatureOptions& options, Run& run,
                                           std::shared_ptr<const Points>& points);
  // The same with a given vector for each term. The mean text is subtracted, as it holds what all texts share.
  static absl::StatusOr<TermSpace> ByVectors(SparseRows counts, FloatMatrix vectors, Run& run,
                                             std::shared_ptr<const Points>& points);

  absl::StatusOr<std::shared_ptr<const Points>> Encode(SparseRows counts, Run& run) const;

  bool dense() const { return projection_.has_value(); }
  int dimensions() const { return dense() ? projection_->components() : static_cast<int>(weights_.size()); }
  // "TF-IDF over 900 words, reduced by SVD to 100 dimensions".
  std::string DescribeTfidf(std::string_view term) const;

  Parameters Save() const;
  static TermSpace Load(const Parameters& saved);

 private:
  TermSpace() = default;
  TermSpace(const SparseRows& counts, int terms);

  std::shared_ptr<const SparsePoints> Weigh(SparseRows counts) const;
  absl::StatusOr<std::shared_ptr<const Points>> Embed(std::shared_ptr<const SparsePoints> weighted, Run& run) const;

  bool logarithmic_ = true;     // Whether a count c becomes 1 + ln c.
  Eigen::RowVectorXf weights_;  // The inverse document frequencies.
  std::optional<Pca> projection_;
};

}  // namespace akin
