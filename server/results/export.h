#pragma once

#include <absl/status/status.h>

#include "akin/v1/result.pb.h"
#include "server/common/messages.h"
#include "server/results/stored_result.h"

namespace akin {

// Sends a line for each row of `result`, with the columns that ExportResultRequest describes.
absl::Status ExportAssignments(const StoredResult& result, const v1::ExportResultRequest& request,
                               Sender<v1::ExportChunk> send);

}  // namespace akin
