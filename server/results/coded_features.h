#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "server/results/stored_result.h"

namespace akin {

// Parameters::kind of saved features that end in a model's codes.
inline constexpr std::string_view kCodedFeaturesKind = "codes";

// The result's feature steps, followed by its model's codes. They are saved whole, so they outlive the result.
// Returns FAILED_PRECONDITION if it learned no codes.
absl::StatusOr<std::shared_ptr<const Features>> CodesAsFeatures(const StoredResult& result);

absl::StatusOr<std::shared_ptr<const Features>> LoadCodedFeatures(const stored::Parameters& saved);

}  // namespace akin
