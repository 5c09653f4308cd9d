#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "server/datasets/stored_table.h"

namespace akin {

// Where a job finds its rows: in the data directory, or on a worker by asking the server.
class Tables {
 public:
  virtual ~Tables() = default;

  // The rows of "datasets/ID"; revision 0 is the latest.
  virtual absl::StatusOr<std::shared_ptr<const StoredTable>> Open(std::string_view name, std::int64_t revision = 0) = 0;
};

}  // namespace akin
