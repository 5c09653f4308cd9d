#include "storage/dataset_store.h"

#include "storage/storage.h"

namespace akin {
namespace {

RevisionRecord ReadRevision(const SqlRow& row) { return {row.Integer(0), row.Integer(1), row.Bytes(2)}; }

}  // namespace

absl::StatusOr<std::int64_t> InsertDataset(Connection& sql) {
  return sql.Insert("INSERT INTO datasets DEFAULT VALUES", {});
}

absl::Status InsertRevision(Connection& sql, const RevisionRecord& record, std::string_view request_id,
                            std::span<const SegmentRecord> segments) {
  RETURN_IF_ERROR(sql.Execute("INSERT INTO dataset_revisions VALUES (?, ?, ?, ?)",
                              {record.dataset, record.revision, OrNull(request_id), Blob{record.message}}));
  for (std::int64_t part = 0; const SegmentRecord& segment : segments) {
    RETURN_IF_ERROR(sql.Execute("INSERT INTO dataset_segments VALUES (?, ?, ?, ?, ?)",
                                {record.dataset, record.revision, part++, segment.first_row, segment.file}));
    RETURN_IF_ERROR(AdoptFile(sql, segment.file, {.dataset = record.dataset}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::int64_t> LatestRevision(Connection& sql, std::int64_t dataset) {
  return sql.Integer("SELECT max(revision) FROM dataset_revisions WHERE dataset = ?", {dataset});
}

absl::StatusOr<std::optional<RevisionRecord>> FindRevision(Connection& sql, std::int64_t dataset,
                                                           std::int64_t revision) {
  if (revision == 0) {
    ASSIGN_OR_RETURN(revision, LatestRevision(sql, dataset));
  }
  return sql.QueryOne("SELECT dataset, revision, message FROM dataset_revisions WHERE dataset = ? AND revision = ?",
                      {dataset, revision}, ReadRevision);
}

absl::StatusOr<std::optional<RevisionRecord>> FindRevisionByRequest(Connection& sql, std::string_view request_id) {
  return sql.QueryOne("SELECT dataset, revision, message FROM dataset_revisions WHERE request_id = ?",
                      {OrNull(request_id)}, ReadRevision);
}

absl::StatusOr<std::optional<RevisionRecord>> NextDataset(Connection& sql, std::int64_t after) {
  ASSIGN_OR_RETURN(const std::int64_t next, sql.Integer("SELECT min(id) FROM datasets WHERE id > ?", {after}));
  return FindRevision(sql, next, 0);
}

absl::StatusOr<std::vector<SegmentRecord>> ListSegments(Connection& sql, std::int64_t dataset, std::int64_t revision) {
  return sql.Query(
      "SELECT first_row, file FROM dataset_segments WHERE dataset = ? AND revision <= ? ORDER BY revision, part",
      {dataset, revision}, [](const SqlRow& row) { return SegmentRecord{row.Integer(0), row.Bytes(1)}; });
}

absl::StatusOr<DatasetUsers> CountDatasetUsers(Connection& sql, std::int64_t dataset) {
  DatasetUsers users;
  RETURN_IF_ERROR(sql.ForEach(
      "SELECT (SELECT count(*) FROM jobs WHERE dataset = ?1), (SELECT count(*) FROM campaigns WHERE dataset = ?1),"
      " (SELECT count(*) FROM results WHERE dataset = ?1 AND job IS NULL AND current_of IS NULL)",
      {dataset}, [&](const SqlRow& row) { users = {row.Integer(0), row.Integer(1), row.Integer(2)}; }));
  return users;
}

absl::Status DeleteDatasetRecords(Connection& sql, std::int64_t dataset) {
  return sql.Execute("DELETE FROM datasets WHERE id = ?", {dataset});
}

}  // namespace akin
