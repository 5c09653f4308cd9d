#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "akin/v1/constraint.pb.h"
#include "server/engine/questions/answer.h"
#include "storage/campaign_store.h"

namespace akin {

using LogEntry = campaign_store::Entry;

// Two rows, in either order.
inline std::pair<RowIndex, RowIndex> PairOf(RowIndex left, RowIndex right) { return std::minmax(left, right); }

// A campaign's log in memory, with its indexes. An entry "stands" if it gives a verdict and no other replaces it.
class ConstraintLog {
 public:
  explicit ConstraintLog(std::vector<LogEntry> entries = {});

  // Also the last id.
  std::int64_t size() const { return std::ssize(entries_); }
  const LogEntry& at(std::int64_t id) const { return entries_[id - 1]; }
  // The entries whose id is above `id`.
  std::span<const LogEntry> After(std::int64_t id) const { return std::span(entries_).subspan(id); }

  // Gives the entry its id, and returns that.
  std::int64_t Append(LogEntry entry);
  // Forgets the entries after `id`, which could not be stored.
  void Truncate(std::int64_t id);

  // Whether the entry stands in the log as it was at `last_id`.
  bool Stands(std::int64_t id, std::int64_t last_id) const;
  // Each of these is the id of an entry that stands, or 0.
  std::int64_t VerdictOf(const std::string& annotator, RowIndex left, RowIndex right) const;
  std::int64_t LastAnswerOf(const std::string& annotator) const;
  // The ids of the entries that a request made.
  std::span<const std::int64_t> MadeBy(const std::string& annotator, const std::string& request_id) const;

  // Annotators' answers that stand.
  std::int64_t answer_count() const { return answer_count_; }
  // In the order of their first entries.
  const std::vector<std::string>& annotators() const { return annotators_; }
  // An index into annotators(), or the next one for a newcomer.
  int NumberOf(const std::string& annotator) const;

  Answer AnswerOf(std::int64_t id) const;
  // All but `overruled`.
  v1::Constraint Describe(std::int64_t id) const;
  // The same for an id that may not exist.
  absl::StatusOr<v1::Constraint> Find(std::int64_t id) const;

 private:
  std::vector<LogEntry> entries_;
  std::vector<std::int64_t> replaced_by_;
  std::int64_t answer_count_ = 0;
  std::vector<std::string> annotators_;
  std::map<std::string, int> numbers_;
  std::map<std::tuple<int, RowIndex, RowIndex>, std::vector<std::int64_t>> by_pair_;
  std::map<std::pair<int, std::string>, std::vector<std::int64_t>> by_request_;
};

}  // namespace akin
