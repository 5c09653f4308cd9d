#pragma once

#include "akin/v1/campaign.pb.h"

namespace akin {

// Adds the campaign's progress to its curve. It replaces the points that undone answers have left ahead of it, and a
// full curve loses the point whose neighbors are closest together.
void ExtendCurve(v1::Campaign& campaign);

}  // namespace akin
