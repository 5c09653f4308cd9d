#pragma once

#include <filesystem>
#include <vector>

#include "server/api/telemetry/meters.h"

namespace akin {

class Campaigns;
class Gate;
class Jobs;

// The metrics that describe a server as it is now.
std::vector<Reading> ReadServer(const Gate& gate, Jobs& jobs, Campaigns& campaigns,
                                const std::filesystem::path& data_directory);

}  // namespace akin
