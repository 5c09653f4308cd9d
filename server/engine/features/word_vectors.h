#pragma once

#include <absl/status/statusor.h>

#include "server/engine/features/corpus.h"
#include "server/engine/features/feature_options.h"

namespace akin {

// A vector for each term of `corpus`, from the company that it keeps: the truncated SVD of positive pointwise mutual
// information (Levy and Goldberg, 2014). Unlike skip-gram's, it does not depend on the order of threads.
absl::StatusOr<FloatMatrix> LearnWordVectors(const Corpus& corpus, const FeatureOptions& options, Run& run);

// A vector for each term of `corpus`, from options.word_vectors. Terms without one are dropped from the corpus. While
// there is room, the table's first words are added as terms, for texts that come later.
absl::StatusOr<FloatMatrix> LookUpWordVectors(Corpus& corpus, const FeatureOptions& options, Run& run);

}  // namespace akin
