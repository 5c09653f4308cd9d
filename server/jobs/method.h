#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/tables.h"
#include "server/engine/core/checkpoints.h"
#include "server/engine/questions/answer.h"
#include "server/results/draft.h"
#include "server/results/featurized.h"
#include "server/results/stored_result.h"

namespace akin {

// The answers that hold in "campaigns/ID", which must be on the dataset "datasets/ID".
using CampaignAnswers =
    std::function<absl::StatusOr<std::vector<Answer>>(std::string_view campaign, std::string_view dataset)>;

// What a job hands to its method.
struct MethodInput {
  const Featurized& data;
  int clusters;  // 0 only for a method that chooses.
  std::uint64_t seed;
  std::span<const double> weights;  // Empty unless the dataset has a weight column.
  // For options that name another resource.
  Tables& datasets;
  const CampaignAnswers& campaign_answers;
  // The result that the job's option `update` names, or null. `data` has passed through its features.
  const StoredResult* earlier = nullptr;
  Checkpoints checkpoints = {};

  const Points& points() const { return *data.points; }
};

struct MethodTraits {
  bool chooses_clusters = false;
  bool takes_weights = false;
  // Its peak memory, as a multiple of the features in float. See memory_estimate.h.
  double feature_copies = 2.2;
  double bytes_per_row = 64;  // Beside those.
  // The memory of a model whose size follows from the method's options and the number of features.
  double (*model_bytes)(const google::protobuf::Message& options, double features) = nullptr;
  // Whether it runs across the ranks of a worker, each with a shard of the rows.
  bool takes_shards = false;
  // May fill in feature options that the job leaves open, and then returns a note that says so.
  std::optional<std::string> (*choose_features)(const StoredTable&, v1::FeatureOptions&) = nullptr;
};

// A row of the method table.
struct Method {
  template <typename Options>
  Method(std::string_view name, std::string_view summary, MethodTraits traits,
         absl::StatusOr<Findings> (*function)(const MethodInput&, const Options&, Run&))
      : name(name),
        summary(summary),
        traits(traits),
        default_options(&Options::default_instance()),
        find([function](const MethodInput& input, const google::protobuf::Message& options, Run& run) {
          return function(input, static_cast<const Options&>(options), run);
        }) {}

  std::string_view name;
  std::string_view summary;
  MethodTraits traits;
  const google::protobuf::Message* default_options;
  std::function<absl::StatusOr<Findings>(const MethodInput&, const google::protobuf::Message&, Run&)> find;
};

// Every method. The default comes first.
std::span<const Method> Methods();

// Returns INVALID_ARGUMENT, listing the methods, if none has this name.
absl::StatusOr<const Method*> FindMethod(std::string_view name);

}  // namespace akin
