#pragma once

#include <string>

#include "client/cli/session.h"

namespace akin::cli {

// Describes a result for a person: the columns, the clusters, the metrics, the agreement and the sweep.
absl::Status PrintSummary(Session& session, const v1::Result& result);

// Such as "12 answers · 3 groups found · about 91% of rows right · 2% moved lately".
std::string DescribeProgress(const v1::CampaignProgress& progress);

}  // namespace akin::cli
