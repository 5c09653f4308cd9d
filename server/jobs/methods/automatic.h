#pragma once

#include <optional>
#include <string>

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunAuto(const MethodInput& input, const v1::AutoOptions& options, Run& run);

// Unless the job names a text model, gives short texts learned word embeddings. Returns a note if it does.
std::optional<std::string> ChooseTextModel(const StoredTable& table, v1::FeatureOptions& features);

}  // namespace akin
