#include "server/campaigns/constraint_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/common/timestamps.h"

namespace akin {
namespace {

bool CountsAsAnswer(const LogEntry& entry) {
  return entry.source == v1::Constraint::SOURCE_ANSWER && entry.verdict != v1::VERDICT_RETRACTED;
}

}  // namespace

ConstraintLog::ConstraintLog(std::vector<LogEntry> entries) {
  for (LogEntry& entry : entries) Append(std::move(entry));
}

std::int64_t ConstraintLog::Append(LogEntry entry) {
  entry.id = size() + 1;
  const int annotator = NumberOf(entry.annotator);
  if (numbers_.emplace(entry.annotator, annotator).second) annotators_.push_back(entry.annotator);
  if (entry.replaces != 0) {
    replaced_by_[entry.replaces - 1] = entry.id;
    if (CountsAsAnswer(at(entry.replaces))) --answer_count_;
  }
  if (CountsAsAnswer(entry)) ++answer_count_;
  const auto [low, high] = PairOf(entry.left, entry.right);
  if (entry.verdict != v1::VERDICT_RETRACTED) by_pair_[{annotator, low, high}].push_back(entry.id);
  if (!entry.request_id.empty()) by_request_[{annotator, entry.request_id}].push_back(entry.id);
  entries_.push_back(std::move(entry));
  replaced_by_.push_back(0);
  return size();
}

void ConstraintLog::Truncate(std::int64_t id) {
  entries_.resize(id);
  *this = ConstraintLog(std::move(entries_));
}

bool ConstraintLog::Stands(std::int64_t id, std::int64_t last_id) const {
  const std::int64_t replaced_by = replaced_by_[id - 1];
  return at(id).verdict != v1::VERDICT_RETRACTED && (replaced_by == 0 || replaced_by > last_id);
}

std::int64_t ConstraintLog::VerdictOf(const std::string& annotator, RowIndex left, RowIndex right) const {
  const auto [low, high] = PairOf(left, right);
  const auto found = by_pair_.find({NumberOf(annotator), low, high});
  if (found == by_pair_.end()) return 0;
  const auto& ids = found->second;
  const auto last = std::find_if(ids.rbegin(), ids.rend(), [&](std::int64_t id) { return Stands(id, size()); });
  return last == ids.rend() ? 0 : *last;
}

std::int64_t ConstraintLog::LastAnswerOf(const std::string& annotator) const {
  for (std::int64_t id = size(); id > 0; --id) {
    if (at(id).annotator == annotator && CountsAsAnswer(at(id)) && Stands(id, size())) return id;
  }
  return 0;
}

std::span<const std::int64_t> ConstraintLog::MadeBy(const std::string& annotator, const std::string& request_id) const {
  const auto found = by_request_.find({NumberOf(annotator), request_id});
  return found == by_request_.end() ? std::span<const std::int64_t>() : found->second;
}

int ConstraintLog::NumberOf(const std::string& annotator) const {
  const auto found = numbers_.find(annotator);
  return found == numbers_.end() ? static_cast<int>(annotators_.size()) : found->second;
}

Answer ConstraintLog::AnswerOf(std::int64_t id) const {
  const LogEntry& entry = at(id);
  Answer answer{.left = entry.left,
                .right = entry.right,
                .verdict = Verdict::kSkip,
                .annotator = NumberOf(entry.annotator),
                .ruling = entry.source == v1::Constraint::SOURCE_RULING};
  if (entry.verdict == v1::VERDICT_SAME) answer.verdict = Verdict::kSame;
  if (entry.verdict == v1::VERDICT_DIFFERENT) answer.verdict = Verdict::kDifferent;
  return answer;
}

v1::Constraint ConstraintLog::Describe(std::int64_t id) const {
  const LogEntry& entry = at(id);
  v1::Constraint constraint;
  constraint.set_id(id);
  constraint.set_left(entry.left);
  constraint.set_right(entry.right);
  constraint.set_verdict(static_cast<v1::Verdict>(entry.verdict));
  constraint.set_source(static_cast<v1::Constraint::Source>(entry.source));
  constraint.set_annotator(entry.annotator);
  *constraint.mutable_create_time() = TimestampOf(entry.unix_micros);
  constraint.set_replaces(entry.replaces);
  constraint.set_replaced_by(replaced_by_[id - 1]);
  return constraint;
}

absl::StatusOr<v1::Constraint> ConstraintLog::Find(std::int64_t id) const {
  if (id >= 1 && id <= size()) return Describe(id);
  return absl::NotFoundError(fmt::format("There is no constraint {}: the log has {}.", id, size()));
}

}  // namespace akin
