#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>

#include "akin/v1/features.pb.h"
#include "server/datasets/datasets.h"
#include "server/engine/features/features.h"
#include "server/results/stored.pb.h"

namespace akin {

// A revision of a dataset as points: where jobs and campaigns both start.
struct Featurized {
  std::shared_ptr<const StoredTable> table;
  v1::FeatureOptions options;
  std::shared_ptr<const Features> features;
  std::shared_ptr<const Points> points;
};

// The quick checks of a request to find `clusters` clusters in `table`; 0 stands for an unknown number.
absl::Status CheckClusterable(Datasets& datasets, const StoredTable& table, const v1::FeatureOptions& options,
                              int clusters);

// Fits the feature steps on `table`.
absl::StatusOr<Featurized> Featurize(Datasets& datasets, std::shared_ptr<const StoredTable> table,
                                     const v1::FeatureOptions& options, std::uint64_t seed, Run& run);

// Passes `table` through steps that were fitted before.
absl::StatusOr<Featurized> Refeaturize(std::shared_ptr<const StoredTable> table, const v1::FeatureOptions& options,
                                       std::shared_ptr<const Features> features, Run& run);

// All but the word vectors and the seed.
FeatureOptions ToEngine(const v1::FeatureOptions& options);

google::protobuf::RepeatedPtrField<v1::ColumnTreatment> Treatments(const Featurized& data);

}  // namespace akin
