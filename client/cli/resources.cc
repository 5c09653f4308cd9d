#include "client/cli/resources.h"

#include "client/cli/summary.h"

namespace akin::cli {

absl::Status DeleteFlags::DeleteEach(const std::string& collection,
                                     const std::function<absl::Status(const std::string& full_name)>& remove) const {
  for (const std::string& name : names) RETURN_IF_ERROR(remove(FullName(collection, name)));
  return absl::OkStatus();
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

absl::Status PrintResult(Session& session, const absl::StatusOr<v1::Result>& result, const JsonFlag& flags) {
  RETURN_IF_ERROR(result.status());
  if (!flags.json) return PrintSummary(session, *result);
  PrintJson(*result);
  return absl::OkStatus();
}

}  // namespace akin::cli
