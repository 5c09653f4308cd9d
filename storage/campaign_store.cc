#include "storage/campaign_store.h"

#include <algorithm>
#include <iterator>

#include "storage/storage.h"

namespace akin::campaign_store {
namespace {

const std::string& SelectRecords() {
  static const std::string select =
      "SELECT id, features_file, message, NOT EXISTS ("
      "  SELECT 1 FROM constraints WHERE campaign = campaigns.id AND constraints.id > summarized_entries"
      ") FROM campaigns ";
  return select;
}

Record ReadRecord(const SqlRow& row) { return {row.Integer(0), row.Bytes(1), row.Bytes(2), row.Integer(3) != 0}; }

}  // namespace

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view request_id,
                                    const Record& record) {
  ASSIGN_OR_RETURN(const std::int64_t id,
                   sql.Insert("INSERT INTO campaigns (dataset, request_id, features_file, message) VALUES (?, ?, ?, ?)",
                              {dataset, OrNull(request_id), record.features_file, Blob{record.message}}));
  RETURN_IF_ERROR(AdoptFile(sql, record.features_file, {.campaign = id}));
  return id;
}

absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id) {
  return sql.QueryOne(SelectRecords() + "WHERE id = ?", {id}, ReadRecord);
}

absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id) {
  return sql.Integer("SELECT id FROM campaigns WHERE request_id = ?", {request_id});
}

absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit) {
  return sql.Query(SelectRecords() + "WHERE id > ? ORDER BY id LIMIT ?", {id, limit}, ReadRecord);
}

absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id) {
  return sql.Change("DELETE FROM campaigns WHERE id = ?", {id});
}

absl::Status AppendEntries(Connection& sql, std::int64_t campaign, std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    RETURN_IF_ERROR(
        sql.Execute("INSERT INTO constraints (campaign, id, left_row, right_row, verdict, source, annotator,"
                    " unix_micros, replaces, request_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    {campaign, entry.id, entry.left, entry.right, entry.verdict, entry.source, entry.annotator,
                     entry.unix_micros, OrNull(entry.replaces), OrNull(entry.request_id)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Entry>> ReadEntries(Connection& sql, std::int64_t campaign) {
  return sql.Query(
      "SELECT id, left_row, right_row, verdict, source, annotator, unix_micros, replaces, request_id"
      " FROM constraints WHERE campaign = ? ORDER BY id",
      {campaign}, [](const SqlRow& row) {
        return Entry{.id = row.Integer(0),
                     .left = row.Integer(1),
                     .right = row.Integer(2),
                     .verdict = static_cast<int>(row.Integer(3)),
                     .source = static_cast<int>(row.Integer(4)),
                     .annotator = row.Bytes(5),
                     .unix_micros = row.Integer(6),
                     .replaces = row.Integer(7),
                     .request_id = row.Bytes(8)};
      });
}

absl::StatusOr<std::int64_t> CountEntries(Connection& sql, std::int64_t campaign) {
  return sql.Integer("SELECT max(id) FROM constraints WHERE campaign = ?", {campaign});
}

absl::StatusOr<MemberChanges> CompareMembers(Connection& sql, std::int64_t campaign, std::vector<Member> members) {
  ASSIGN_OR_RETURN(const std::vector<Member> stored, ListMembers(sql, campaign, 0, /*limit=*/-1));
  std::ranges::sort(members);
  MemberChanges changes;
  std::ranges::set_difference(stored, members, std::back_inserter(changes.removed));
  std::ranges::set_difference(members, stored, std::back_inserter(changes.added));
  return changes;
}

absl::Status SaveSummary(Connection& sql, std::int64_t campaign, std::string_view message, std::int64_t entries,
                         const MemberChanges& changes) {
  RETURN_IF_ERROR(sql.Execute("UPDATE campaigns SET message = ?, summarized_entries = ? WHERE id = ?",
                              {Blob{message}, entries, campaign}));
  for (const Member& member : changes.removed) {
    RETURN_IF_ERROR(sql.Execute("DELETE FROM neighborhoods WHERE campaign = ? AND cluster = ? AND row = ?",
                                {campaign, member.cluster, member.row}));
  }
  for (const Member& member : changes.added) {
    RETURN_IF_ERROR(sql.Execute("INSERT INTO neighborhoods (campaign, cluster, row) VALUES (?, ?, ?)",
                                {campaign, member.cluster, member.row}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Member>> ListMembers(Connection& sql, std::int64_t campaign, std::int64_t offset,
                                                int limit) {
  return sql.Query("SELECT cluster, row FROM neighborhoods WHERE campaign = ? ORDER BY cluster, row LIMIT ? OFFSET ?",
                   {campaign, limit, offset},
                   [](const SqlRow& row) { return Member{static_cast<int>(row.Integer(0)), row.Integer(1)}; });
}

absl::StatusOr<std::vector<ClusterName>> ReadNames(Connection& sql, std::int64_t campaign) {
  return sql.Query("SELECT name, row FROM cluster_names WHERE campaign = ? ORDER BY rowid", {campaign},
                   [](const SqlRow& row) { return ClusterName{row.Bytes(0), row.Integer(1)}; });
}

absl::Status AddName(Connection& sql, std::int64_t campaign, const ClusterName& name) {
  return sql.Execute("INSERT INTO cluster_names (campaign, name, row) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                     {campaign, name.name, name.row});
}

absl::Status RemoveName(Connection& sql, std::int64_t campaign, std::string_view name) {
  return sql.Execute("DELETE FROM cluster_names WHERE campaign = ? AND name = ?", {campaign, name});
}

}  // namespace akin::campaign_store
