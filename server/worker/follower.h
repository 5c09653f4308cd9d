#pragma once

#include <stop_token>

#include "server/worker/workplace.h"
#include "server/worker/world.h"

namespace akin {

// The life of every rank but the first: it carries out that one's orders until told to exit. After `stop`, it fails
// each job with CANCELLED, on which the first rank stops too.
void Follow(World& world, const Workplace& workplace, const std::stop_token& stop);

}  // namespace akin
