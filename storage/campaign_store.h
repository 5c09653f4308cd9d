#pragma once

#include <absl/status/statusor.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

namespace akin::campaign_store {

struct Record {
  std::int64_t id = 0;
  std::string features_file;
  std::string message;
  // Whether `message` and the neighborhoods reflect the whole log.
  bool summary_is_current = true;
};

// An entry of a campaign's log of constraints.
struct Entry {
  std::int64_t id = 0;
  std::int64_t left = 0;
  std::int64_t right = 0;
  int verdict = 0;  // An akin.v1.Verdict.
  int source = 0;   // An akin.v1.Constraint.Source.
  std::string annotator;
  std::int64_t unix_micros = 0;
  std::int64_t replaces = 0;
  std::string request_id;
};

// A row of a neighborhood.
struct Member {
  int cluster = 0;
  std::int64_t row = 0;

  auto operator<=>(const Member&) const = default;
};

struct MemberChanges {
  std::vector<Member> removed;
  std::vector<Member> added;
};

// A name for whichever cluster holds `row`.
struct ClusterName {
  std::string name;
  std::int64_t row = 0;
};

// Also adopts the record's file.
absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view request_id,
                                    const Record& record);
absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id);
// 0 if no campaign has this request id.
absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id);
absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit);
// Returns false if there is no such campaign.
absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id);

absl::Status AppendEntries(Connection& sql, std::int64_t campaign, std::span<const Entry> entries);
absl::StatusOr<std::vector<Entry>> ReadEntries(Connection& sql, std::int64_t campaign);
absl::StatusOr<std::int64_t> CountEntries(Connection& sql, std::int64_t campaign);

// What turns the stored neighborhoods into `members`.
absl::StatusOr<MemberChanges> CompareMembers(Connection& sql, std::int64_t campaign, std::vector<Member> members);
// Stores the message and the neighborhoods that follow from the first `entries` entries.
absl::Status SaveSummary(Connection& sql, std::int64_t campaign, std::string_view message, std::int64_t entries,
                         const MemberChanges& changes);
// By cluster, then by row.
absl::StatusOr<std::vector<Member>> ListMembers(Connection& sql, std::int64_t campaign, std::int64_t offset, int limit);

// Oldest first.
absl::StatusOr<std::vector<ClusterName>> ReadNames(Connection& sql, std::int64_t campaign);
// Does nothing if the campaign has this name already.
absl::Status AddName(Connection& sql, std::int64_t campaign, const ClusterName& name);
absl::Status RemoveName(Connection& sql, std::int64_t campaign, std::string_view name);

}  // namespace akin::campaign_store
