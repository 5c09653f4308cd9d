#include "server/campaigns/author.h"

#include <fmt/core.h>

#include "server/common/names.h"
#include "server/common/timestamps.h"

namespace akin {

absl::Status Author::Check() const {
  if (name.empty()) return absl::InvalidArgumentError("annotator is empty. Say who answers.");
  RETURN_IF_ERROR(CheckLength("annotator", name, kMaxNameBytes));
  return CheckLength("request_id", request_id, kMaxNameBytes);
}

std::int64_t Author::Add(CampaignState& state, RowIndex left, RowIndex right, v1::Verdict verdict,
                         std::int64_t replaces) const {
  state.leases.Release(left, right);
  return state.log.Append({.left = left,
                           .right = right,
                           .verdict = verdict,
                           .source = source,
                           .annotator = name,
                           .unix_micros = NowInMicros(),
                           .replaces = replaces,
                           .request_id = request_id});
}

std::int64_t Author::Replace(CampaignState& state, std::int64_t id, v1::Verdict verdict) const {
  return Add(state, state.log.at(id).left, state.log.at(id).right, verdict, id);
}

std::int64_t Author::Say(CampaignState& state, RowIndex left, RowIndex right, v1::Verdict verdict) const {
  const std::int64_t earlier = state.log.VerdictOf(name, left, right);
  // What the campaign asked again is new evidence, not a repeat.
  if (earlier == 0 || state.leases.Holds(name, left, right)) return Add(state, left, right, verdict);
  const LogEntry& entry = state.log.at(earlier);
  // A ruling is always added, since of rulings that disagree the later holds. Nor does an answer replace an import.
  if (source == v1::Constraint::SOURCE_RULING || entry.source != source) {
    return Add(state, left, right, verdict);
  }
  return entry.verdict == verdict ? earlier : Replace(state, earlier, verdict);
}

absl::Status CheckRow(const CampaignState& state, RowIndex row) {
  const RowIndex rows = state.model.data().table->rows();
  if (row >= 0 && row < rows) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("There is no row {}: the rows count from 0 to {}.", row, rows - 1));
}

absl::Status CheckAnswer(const CampaignState& state, const v1::Answer& answer) {
  RETURN_IF_ERROR(CheckRow(state, answer.left()));
  RETURN_IF_ERROR(CheckRow(state, answer.right()));
  if (answer.left() == answer.right()) {
    return absl::InvalidArgumentError(fmt::format("Row {} is paired with itself. Name two rows.", answer.left()));
  }
  if (answer.verdict() < v1::VERDICT_SAME || answer.verdict() > v1::VERDICT_SKIP) {
    return absl::InvalidArgumentError(
        fmt::format("The verdict on rows {} and {} must be same, different or skip.", answer.left(), answer.right()));
  }
  return absl::OkStatus();
}

}  // namespace akin
