#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string>

#include "akin/v1/constraint.pb.h"
#include "akin/v1/dataset.pb.h"
#include "akin/v1/result.pb.h"

namespace akin {

// What access control has to look up, by resource name. Each returns NOT_FOUND for what does not exist.
struct Catalog {
  std::function<absl::StatusOr<std::string>(const std::string& campaign)> dataset_of_campaign;
  std::function<absl::StatusOr<v1::Constraint>(const std::string& campaign, std::int64_t id)> constraint;
  std::function<absl::StatusOr<v1::Dataset>(const std::string& name)> dataset;
  std::function<absl::StatusOr<v1::Result>(const std::string& name)> result;
};

}  // namespace akin
