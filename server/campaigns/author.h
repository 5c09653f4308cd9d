#pragma once

#include <absl/status/status.h>

#include <string>

#include "akin/v1/constraint.pb.h"
#include "server/campaigns/campaign_state.h"

namespace akin {

// Who adds entries to a log, and in which request.
struct Author {
  std::string name;
  v1::Constraint::Source source = v1::Constraint::SOURCE_ANSWER;
  std::string request_id;

  absl::Status Check() const;
  // Whether this request has made entries before.
  bool IsRepeating(const ConstraintLog& log) const { return !log.MadeBy(name, request_id).empty(); }

  // Each returns the new entry's id.
  std::int64_t Add(CampaignState& state, RowIndex left, RowIndex right, v1::Verdict verdict,
                   std::int64_t replaces = 0) const;
  std::int64_t Replace(CampaignState& state, std::int64_t id, v1::Verdict verdict) const;
  // Makes `verdict` this author's word on the pair: adds it, replaces another, or returns the id that says it already.
  std::int64_t Say(CampaignState& state, RowIndex left, RowIndex right, v1::Verdict verdict) const;
};

absl::Status CheckRow(const CampaignState& state, RowIndex row);
// Two different rows that exist, and a verdict of same, different or skip.
absl::Status CheckAnswer(const CampaignState& state, const v1::Answer& answer);

}  // namespace akin
