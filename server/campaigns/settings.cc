#include "server/campaigns/settings.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "proto/status/macros.h"
#include "server/common/names.h"
#include "server/engine/questions/question_loop.h"

namespace akin {
namespace {

using google::protobuf::util::TimeUtil;

absl::Status CheckChangeable(v1::Campaign& settings) {
  constexpr size_t kMaxInstructionBytes = 64 << 10;
  constexpr std::int64_t kMaxLeaseSeconds = std::int64_t{7} * 24 * 3600;
  RETURN_IF_ERROR(CheckLength("display_name", settings.display_name(), kMaxNameBytes));
  RETURN_IF_ERROR(CheckLength("instructions", settings.instructions(), kMaxInstructionBytes));
  if (settings.budget() < 0) return absl::InvalidArgumentError("The budget cannot be negative. 0 means no limit.");
  if (!settings.has_lease_duration()) *settings.mutable_lease_duration() = TimeUtil::MinutesToDuration(5);
  const std::int64_t seconds = settings.lease_duration().seconds();
  if (seconds < 0 || seconds > kMaxLeaseSeconds || TimeUtil::DurationToMilliseconds(settings.lease_duration()) < 1) {
    return absl::InvalidArgumentError("lease_duration must be from a millisecond to a week.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Campaign> CheckSettings(const v1::Campaign& requested) {
  v1::Campaign settings = requested;
  settings.clear_name();
  settings.clear_state();
  settings.clear_progress();
  settings.clear_curve();
  settings.clear_dataset_revision();
  settings.clear_treatments();
  settings.clear_create_time();
  const std::vector<std::string> strategies = StrategyNames();
  if (settings.strategy().empty()) settings.set_strategy(strategies.front());
  if (std::ranges::count(strategies, settings.strategy()) == 0) {
    return absl::InvalidArgumentError(fmt::format(R"(There is no strategy "{:.80}". Choose from: {}.)",
                                                  settings.strategy(), fmt::join(strategies, ", ")));
  }
  if (!v1::Campaign::Batching_IsValid(settings.batching())) {
    return absl::InvalidArgumentError("batching must be matching or top.");
  }
  RETURN_IF_ERROR(CheckChangeable(settings));
  return settings;
}

absl::Status ApplyUpdate(const v1::UpdateCampaignRequest& request, v1::Campaign& settings) {
  constexpr std::string_view kChangeable = "display_name, instructions, budget or lease_duration";
  if (request.update_mask().paths().empty()) {
    return absl::InvalidArgumentError(fmt::format("update_mask is empty. Name {}.", kChangeable));
  }
  const v1::Campaign& wanted = request.campaign();
  for (const std::string& path : request.update_mask().paths()) {
    if (path == "display_name") {
      settings.set_display_name(wanted.display_name());
    } else if (path == "instructions") {
      settings.set_instructions(wanted.instructions());
    } else if (path == "budget") {
      settings.set_budget(wanted.budget());
    } else if (path == "lease_duration") {
      *settings.mutable_lease_duration() = wanted.lease_duration();
    } else {
      return absl::InvalidArgumentError(fmt::format(R"("{:.80}" cannot be changed; only {} can.)", path, kChangeable));
    }
  }
  return CheckChangeable(settings);
}

}  // namespace akin
