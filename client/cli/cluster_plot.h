#pragma once

#include <string>
#include <vector>

#include "client/cli/output.h"

namespace akin::cli {

// --plot, for a picture of the rows in their clusters' colors.
struct PlotFlag {
  std::string path;

  void Declare(const Command& command);
  // `inputs` are the files that the command reads.
  absl::Status Check(const std::vector<client::File>& inputs, const OutFlags& out) const;
  // Does nothing without a path.
  absl::Status Draw(Session& session, const v1::Result& result) const;
};

}  // namespace akin::cli
