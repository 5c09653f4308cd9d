#pragma once

#include <absl/status/status.h>

#include "akin/v1/layout.pb.h"
#include "server/common/call.h"
#include "server/common/messages.h"
#include "server/datasets/datasets.h"
#include "server/results/results.h"

namespace akin {

// The logic of LayoutService, for a source that is a dataset or a result.
absl::Status StreamLayout(Datasets& datasets, Results& results, const Call& call,
                          const v1::StreamLayoutRequest& request, Sender<v1::Layout> send);

}  // namespace akin
