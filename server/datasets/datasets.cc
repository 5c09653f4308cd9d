#include "server/datasets/datasets.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <string>

#include "proto/status/macros.h"
#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/common/pages.h"
#include "server/common/timestamps.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/import.h"
#include "server/datasets/uploads.h"
#include "storage/dataset_store.h"

namespace akin {
namespace {

absl::StatusOr<v1::Dataset> DatasetOf(const RevisionRecord& record) { return ParseStored<v1::Dataset>(record.message); }

absl::StatusOr<v1::Dataset> ReadDataset(Connection& sql, std::int64_t id, std::int64_t revision) {
  ASSIGN_OR_RETURN(const std::optional<RevisionRecord> record, FindRevision(sql, id, revision));
  if (!record) return kDatasets.NotFound(id);
  return DatasetOf(*record);
}

// A dataset as it is before its first rows.
absl::StatusOr<v1::Dataset> CreateEmpty(Connection& sql, const v1::UploadHeader& header, v1::Dataset description) {
  ASSIGN_OR_RETURN(const std::int64_t id, InsertDataset(sql));
  description.set_name(kDatasets.Name(id));
  description.set_display_name(header.display_name());
  if (header.display_name().empty() && !header.parts().empty()) {
    const std::string_view path = header.parts(0).file_name();
    description.set_display_name(std::string(Utf8Prefix(path.substr(path.rfind('/') + 1), kMaxNameBytes)));
  }
  *description.mutable_create_time() = Now();
  description.clear_row_count();
  description.clear_size_bytes();
  for (v1::Column& column : *description.mutable_columns()) column.clear_missing_count();
  return description;
}

void AddRevision(const v1::Dataset& added, v1::Dataset& dataset) {
  dataset.set_revision(dataset.revision() + 1);
  dataset.set_row_count(dataset.row_count() + added.row_count());
  dataset.set_size_bytes(dataset.size_bytes() + added.size_bytes());
  *dataset.mutable_notes() = added.notes();
  *dataset.mutable_update_time() = Now();
  for (int i = 0; i < dataset.columns_size(); ++i) {
    dataset.mutable_columns(i)->set_missing_count(dataset.columns(i).missing_count() +
                                                  added.columns(i).missing_count());
  }
}

// Linux allows a process some 65,000 mappings, which a long stream of small appends would use up. So those are copied.
void AddSegment(const std::shared_ptr<const MappedFile>& file, RowIndex first_row, std::vector<Segment>& segments) {
  constexpr size_t kAlwaysMapped = 64;
  constexpr size_t kMostCopiedBytes = 256 << 10;
  if (segments.size() < kAlwaysMapped || file->bytes().size() > kMostCopiedBytes) {
    segments.emplace_back(file->bytes(), file, first_row);
  } else {
    const auto copy = std::make_shared<const std::string>(file->bytes());
    segments.emplace_back(*copy, copy, first_row);
  }
}

absl::Status CheckUnused(Connection& sql, std::int64_t id) {
  ASSIGN_OR_RETURN(const DatasetUsers users, CountDatasetUsers(sql, id));
  std::string list;
  for (const auto& [count, noun] :
       {std::pair(users.jobs, "job"), {users.campaigns, "campaign"}, {users.results, "result"}}) {
    if (count > 0) list += fmt::format("{}{} {}{}", list.empty() ? "" : " and ", count, noun, count == 1 ? "" : "s");
  }
  if (list.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "{} is used by {}. Delete those first, or pass --force to delete them with it.", kDatasets.Name(id), list));
}

}  // namespace

Datasets::Datasets(Storage& storage) : storage_(storage), uploads_(std::make_unique<OpenUploads>(storage.files())) {}

Datasets::~Datasets() = default;

absl::StatusOr<v1::Dataset> Datasets::UploadDataset(const Call& call, const UploadReader& read) {
  v1::UploadDatasetRequest first;
  if (!read(first) || !first.has_header()) return absl::InvalidArgumentError("An upload starts with its header.");
  const v1::UploadHeader& header = first.header();
  ASSIGN_OR_RETURN(std::optional<v1::Dataset> earlier, OutcomeOf(header.request_id()));
  if (earlier) return *std::move(earlier);
  if (!header.append_to().empty()) {
    RETURN_IF_ERROR(Resolve(header.append_to(), 0).status());
    if (!header.columns().empty()) {
      return absl::InvalidArgumentError(
          "Appended rows keep the dataset's types and roles. Leave out the column options.");
    }
  }
  absl::StatusOr<v1::Dataset> outcome =
      uploads_->Receive(header, read, [&](std::span<ReceivedPart> parts) { return Store(call, header, parts); });
  if (outcome.ok()) return outcome;
  // Another stream of the same request may have succeeded meanwhile.
  ASSIGN_OR_RETURN(earlier, OutcomeOf(header.request_id()));
  return earlier ? *std::move(earlier) : std::move(outcome);
}

absl::StatusOr<std::optional<v1::Dataset>> Datasets::OutcomeOf(std::string_view request_id) {
  ASSIGN_OR_RETURN(const std::optional<RevisionRecord> record,
                   storage_.database().Read([&](Connection& sql) { return FindRevisionByRequest(sql, request_id); }));
  if (!record) return std::nullopt;
  ASSIGN_OR_RETURN(std::optional<v1::Dataset> dataset, DatasetOf(*record));
  return dataset;
}

absl::StatusOr<v1::Dataset> Datasets::Store(const Call& call, const v1::UploadHeader& header,
                                            std::span<ReceivedPart> parts) {
  std::shared_ptr<const StoredTable> base;
  if (!header.append_to().empty()) {
    ASSIGN_OR_RETURN(base, Open(header.append_to()));
  }
  ASSIGN_OR_RETURN(const ImportedRows rows,
                   ImportRows(header, parts, base ? &base->dataset() : nullptr, storage_.files(), call.AsRun()));
  std::unique_lock<std::mutex> appending;
  if (base && base->id_column()) {
    appending = std::unique_lock(append_mutexes_[*kDatasets.Id(header.append_to()) % append_mutexes_.size()]);
    ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> latest, Open(header.append_to()));
    RETURN_IF_ERROR(CheckIdsAreNew(*latest, rows));
  }
  RETURN_IF_ERROR(call.Check());
  ASSIGN_OR_RETURN(v1::Dataset dataset, Commit(header, rows));
  ASSIGN_OR_RETURN(const std::int64_t id, kDatasets.Id(dataset.name()));
  // Opening it now spares its first user the checksum of what was just written.
  Load({id, dataset.revision()}, /*verify=*/false).IgnoreError();
  appending = {};
  for (size_t i = 0; base && i < on_appended_.size(); ++i) on_appended_[i](id);
  return dataset;
}

absl::StatusOr<v1::Dataset> Datasets::Commit(const v1::UploadHeader& header, const ImportedRows& rows) {
  std::vector<SegmentRecord> segments;
  const auto record = [&](Connection& sql) -> absl::StatusOr<v1::Dataset> {
    ASSIGN_OR_RETURN(v1::Dataset dataset, header.append_to().empty()
                                              ? CreateEmpty(sql, header, rows.description)
                                              : ReadDataset(sql, *kDatasets.Id(header.append_to()), 0));
    for (SegmentRecord& segment : segments) segment.first_row = dataset.row_count();
    AddRevision(rows.description, dataset);
    RETURN_IF_ERROR(InsertRevision(sql,
                                   {*kDatasets.Id(dataset.name()), dataset.revision(), dataset.SerializeAsString()},
                                   header.request_id(), segments));
    return dataset;
  };
  const auto commit = [&]() -> absl::StatusOr<v1::Dataset> {
    for (const std::unique_ptr<FileWriter>& file : rows.segments) {
      ASSIGN_OR_RETURN(std::string name, file->Commit());
      segments.push_back({.file = std::move(name)});
    }
    return storage_.database().Write(record);
  };
  absl::StatusOr<v1::Dataset> dataset = commit();
  // After any other failure the rows may yet be on disk; if not, the next start removes the files.
  if (absl::IsNotFound(dataset.status()) || absl::IsAlreadyExists(dataset.status()) ||
      absl::IsResourceExhausted(dataset.status())) {
    for (const SegmentRecord& segment : segments) storage_.files().Remove(segment.file);
  }
  return dataset;
}

absl::StatusOr<v1::Upload> Datasets::GetUpload(const v1::GetUploadRequest& request) {
  const std::optional<std::vector<std::int64_t>> received = uploads_->ReceivedBytes(request.request_id());
  ASSIGN_OR_RETURN(std::optional<v1::Dataset> outcome, OutcomeOf(request.request_id()));
  v1::Upload upload;
  if (outcome) {
    *upload.mutable_dataset() = *std::move(outcome);
  } else if (received) {
    upload.mutable_received_bytes()->Add(received->begin(), received->end());
  } else {
    return absl::NotFoundError(
        fmt::format("The server holds nothing of upload {}. Send it from the start.", Quoted(request.request_id())));
  }
  return upload;
}

absl::StatusOr<Datasets::RevisionKey> Datasets::Resolve(std::string_view name, std::int64_t revision) {
  ASSIGN_OR_RETURN(const std::int64_t id, kDatasets.Id(name));
  ASSIGN_OR_RETURN(const std::int64_t latest,
                   storage_.database().Read([&](Connection& sql) { return LatestRevision(sql, id); }));
  if (latest == 0) return kDatasets.NotFound(id);
  if (revision < 0 || revision > latest) {
    return absl::NotFoundError(fmt::format("{} has no revision {}. Its latest is {}.", name, revision, latest));
  }
  return RevisionKey(id, revision == 0 ? latest : revision);
}

absl::StatusOr<std::shared_ptr<const StoredTable>> Datasets::Open(std::string_view name, std::int64_t revision) {
  ASSIGN_OR_RETURN(const RevisionKey key, Resolve(name, revision));
  return Load(key, /*verify=*/true);
}

std::shared_ptr<const StoredTable> Datasets::Nearest(RevisionKey key) {
  const std::scoped_lock lock(mutex_);
  for (auto entry = std::make_reverse_iterator(open_.upper_bound(key));
       entry != open_.rend() && entry->first.first == key.first; ++entry) {
    if (auto table = entry->second.lock()) return table;
  }
  return nullptr;
}

absl::StatusOr<std::shared_ptr<const StoredTable>> Datasets::Load(RevisionKey key, bool verify) {
  std::shared_ptr<const StoredTable> table = Nearest(key);
  if (table && table->dataset().revision() == key.second) {
    recent_.Find(key);  // Counts as a use.
    return table;
  }
  const auto dataset = std::make_shared<v1::Dataset>();
  std::vector<SegmentRecord> records;
  RETURN_IF_ERROR(storage_.database().Read([&](Connection& sql) -> absl::Status {
    ASSIGN_OR_RETURN(*dataset, ReadDataset(sql, key.first, key.second));
    ASSIGN_OR_RETURN(records, ListSegments(sql, key.first, key.second));
    return absl::OkStatus();
  }));
  std::vector<Segment> segments = table ? table->segments() : std::vector<Segment>();
  for (const SegmentRecord& record : std::span(records).subspan(segments.size())) {
    const auto file = storage_.files().Map(record.file, verify);
    if (!file.ok()) RETURN_IF_ERROR(Resolve(dataset->name(), 0).status());  // Deleted just now, rather than lost.
    RETURN_IF_ERROR(file.status());
    AddSegment(*file, record.first_row, segments);
  }
  table = std::make_shared<const StoredTable>(dataset, dataset->row_count(), std::move(segments));

  const std::scoped_lock lock(mutex_);
  std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
  open_[key] = table;
  recent_.Keep(key, table);
  return table;
}

absl::StatusOr<v1::Dataset> Datasets::Get(const v1::GetDatasetRequest& request) {
  ASSIGN_OR_RETURN(const RevisionKey key, Resolve(request.name(), request.revision()));
  return storage_.database().Read([&](Connection& sql) { return ReadDataset(sql, key.first, key.second); });
}

absl::StatusOr<v1::ListDatasetsResponse> Datasets::List(const v1::ListDatasetsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, Page::Of("datasets", request.page_token(), request.page_size()));
  return storage_.database().Read([&](Connection& sql) -> absl::StatusOr<v1::ListDatasetsResponse> {
    v1::ListDatasetsResponse response;
    size_t bytes = 0;
    for (std::int64_t last = page.position();;) {
      ASSIGN_OR_RETURN(const std::optional<RevisionRecord> next, NextDataset(sql, last));
      if (!next) return response;
      bytes += next->message.size();
      if (response.datasets_size() == page.size() || (bytes > kMaxPageBytes && !response.datasets().empty())) {
        response.set_next_page_token(page.TokenAt(last));
        return response;
      }
      ASSIGN_OR_RETURN(*response.add_datasets(), DatasetOf(*next));
      last = next->dataset;
    }
  });
}

absl::Status Datasets::Delete(const v1::DeleteDatasetRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kDatasets.Id(request.name()));
  RETURN_IF_ERROR(storage_.database().Write([&](Connection& sql) -> absl::Status {
    if (!request.force()) RETURN_IF_ERROR(CheckUnused(sql, id));
    RETURN_IF_ERROR(DeleteDatasetRecords(sql, id));
    return sql.changes() > 0 ? absl::OkStatus() : kDatasets.NotFound(id);
  }));
  for (const auto& listener : on_deleted_) listener(id);
  recent_.ForgetIf([&](RevisionKey key) { return key.first == id; });
  return storage_.RemoveUnownedFiles();
}

absl::StatusOr<v1::ListRowsResponse> Datasets::ListRows(const v1::ListRowsRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table, Open(request.parent(), request.revision()));
  ASSIGN_OR_RETURN(const Page page,
                   Page::Of(request.parent() + "/rows", request.page_token(), request.page_size(), 1000, 100'000));
  std::vector<int> columns(request.columns().empty() ? table->columns().size() : 0);
  std::iota(columns.begin(), columns.end(), 0);
  for (const std::string& name : request.columns()) {
    ASSIGN_OR_RETURN(columns.emplace_back(), table->FindColumn(name));
  }
  const std::int64_t count = request.indexes().empty() ? table->rows() : request.indexes_size();
  v1::ListRowsResponse response;
  size_t bytes = 0;
  for (std::int64_t at = page.position(); at < count; ++at) {
    const RowIndex index = request.indexes().empty() ? at : request.indexes(static_cast<int>(at));
    if (index < 0 || index >= table->rows()) {
      return absl::OutOfRangeError(
          fmt::format("{} has no row {}. Its rows are 0 to {}.", request.parent(), index, table->rows() - 1));
    }
    v1::Row row = table->ReadRow(index, columns, kMaxPageBytes);
    bytes += row.ByteSizeLong();
    if (response.rows_size() == page.size() || (bytes > kMaxPageBytes && !response.rows().empty())) {
      response.set_next_page_token(page.TokenAt(at));
      break;
    }
    *response.add_rows() = std::move(row);
  }
  return response;
}

}  // namespace akin
