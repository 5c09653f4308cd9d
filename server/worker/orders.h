#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// What the first rank asks of another, which answers each order in turn.
struct Order {
  enum class Kind : std::uint8_t {
    kOpen,     // Fetch your shard of this v1::Lease. The answer is a Status.
    kSlice,    // Answer with a slice of this RowRange of your shard.
    kCluster,  // Run the method with these stored features, along with all ranks. The answer is a ShardOutcome.
    kClose,    // Let go of the job. The answer is empty.
    kExit,     // There is no answer.
  };

  static auto Fields(auto& self) { return std::tie(self.kind, self.bytes); }

  Kind kind = Kind::kExit;
  std::string bytes;
};

// The labels and confidences of a shard's rows.
using ShardOutcome = absl::StatusOr<std::tuple<Labels, std::vector<float>>>;

}  // namespace akin
