#pragma once

#include <absl/status/status.h>

#include <string>

#include "client/cli/session.h"

namespace akin::cli {

// Serves the campaign's page on loopback and opens it in a browser, then waits for Enter. The page gets a token of its
// own, which ends with this call.
absl::Status AskInBrowser(Session& session, const std::string& campaign, const std::string& annotator);

}  // namespace akin::cli
