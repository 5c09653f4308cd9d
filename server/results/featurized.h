#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "akin/v1/features.pb.h"
#include "server/datasets/tables.h"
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

class StoredResult;
// Opens "results/ID": in the data directory, or on a worker by asking the server.
using ResultOpener = std::function<absl::StatusOr<std::shared_ptr<const StoredResult>>(std::string_view name)>;

// Returns FAILED_PRECONDITION, for a place that has no results.
absl::StatusOr<std::shared_ptr<const StoredResult>> OpenNoResult(std::string_view name);

// The quick checks of a request to find `clusters` clusters in `table`; 0 stands for an unknown number.
absl::Status CheckClusterable(Tables& datasets, const StoredTable& table, const v1::FeatureOptions& options,
                              int clusters);

// Fits the feature steps on `table`, or takes them from the result that `options.codes_of` names.
absl::StatusOr<Featurized> Featurize(Tables& datasets, std::shared_ptr<const StoredTable> table,
                                     const v1::FeatureOptions& options, std::uint64_t seed, Run& run,
                                     const ResultOpener& open_result = OpenNoResult);

// Passes `table` through steps that were fitted before.
absl::StatusOr<Featurized> Refeaturize(std::shared_ptr<const StoredTable> table, const v1::FeatureOptions& options,
                                       std::shared_ptr<const Features> features, Run& run);

// The rows of `result`, as the points that it clustered.
absl::StatusOr<Featurized> Refeaturize(const StoredResult& result, Run& run);

// All but the word vectors and the seed.
FeatureOptions ToEngine(const v1::FeatureOptions& options);

google::protobuf::RepeatedPtrField<v1::ColumnTreatment> Treatments(const Featurized& data);

}  // namespace akin
