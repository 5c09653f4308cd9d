#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/command.h"

namespace akin::cli {

using Sink = std::function<absl::Status(std::string_view)>;

// Fails unless `path` can be written and is none of `inputs`, so that no work is wasted. It leaves no trace.
absl::Status CheckWritable(const std::string& path, const std::vector<client::File>& inputs);

// The same for the picture of --plot.
absl::Status CheckPlotWritable(const std::string& path, const std::vector<client::File>& inputs);

// Replaces the file with what `produce` writes, or on any failure leaves it as it was. "-" is standard output.
absl::Status WriteFile(const std::string& path, const std::function<absl::Status(const Sink&)>& produce);

// --out, for a file with a line for each row.
struct OutFlags {
  std::string path;
  v1::ExportResultRequest request;

  // Which of the --with-... flags a command has.
  enum class Extras { kNone, kCodes, kAll };

  void Declare(const Command& command, Extras extras = Extras::kAll);
  absl::Status Check(const std::vector<client::File>& inputs = {}) const;
  v1::ExportFormat Format() const;
  // Does nothing without a path.
  absl::Status Export(Session& session, const std::string& result) const;
  // The flags that would give these values.
  std::vector<std::string> Words() const;
};

}  // namespace akin::cli
