// The calls of Results that give rows' clusters: stored ones, and those of new rows.

#include <algorithm>

#include "server/common/pages.h"
#include "server/datasets/new_rows.h"
#include "server/results/export.h"
#include "server/results/results.h"

namespace akin {
namespace {

constexpr int kRowsInMessage = 65'536;

// Up to `count` rows from `first`, or fewer if their ids fill a message.
v1::Assignments SliceAssignments(const StoredTable& table, std::span<const std::int32_t> labels,
                                 std::span<const float> confidences, RowIndex first, RowIndex count) {
  first = std::min(first, table.rows());
  count = std::min(count, table.rows() - first);
  v1::Assignments slice;
  slice.set_first_row(first);
  if (const std::optional<int> id_column = table.id_column()) {
    for (size_t bytes = 0; slice.ids_size() < count && bytes < kMaxPageBytes;) {
      const RowIndex row = first + slice.ids_size();
      std::string& id = *slice.add_ids();
      table.AppendOriginal(*id_column, row, id);
      bytes += id.size();
    }
    count = slice.ids_size();
  }
  slice.mutable_clusters()->Add(labels.data() + first, labels.data() + first + count);
  slice.mutable_confidences()->Add(confidences.data() + first, confidences.data() + first + count);
  return slice;
}

v1::Assignments SliceResult(const StoredResult& result, RowIndex first, RowIndex count, bool silhouettes) {
  v1::Assignments slice = SliceAssignments(*result.table(), result.labels(), result.confidences(), first, count);
  for (int row = 0; silhouettes && row < slice.clusters_size(); ++row) {
    slice.add_silhouettes(result.SilhouetteOf(first + row));
  }
  return slice;
}

absl::Status SendSlices(RowIndex first, RowIndex rows, absl::FunctionRef<v1::Assignments(RowIndex)> slice_from,
                        Sender<v1::Assignments> send) {
  while (first < rows) {
    const v1::Assignments slice = slice_from(first);
    RETURN_IF_ERROR(send(slice));
    first += slice.clusters_size();
  }
  return absl::OkStatus();
}

absl::StatusOr<Assignments> PlaceRows(const Call& call, const StoredResult& result,
                                      const std::shared_ptr<const StoredTable>& rows) {
  const absl::StatusOr<StoredResult::Predictor>& predictor = result.predictor();
  RETURN_IF_ERROR(predictor.status());
  Run run = call.AsRun();
  ASSIGN_OR_RETURN(const std::shared_ptr<const Points> points, predictor->features->Transform(rows, run));
  return predictor->model->Place(*points, run);
}

// Spools the bytes that follow the header to a file that goes with its mapping.
absl::StatusOr<std::shared_ptr<const MappedFile>> ReceiveFile(const FileStore& files,
                                                              Receiver<v1::PredictFileRequest> receive) {
  constexpr std::int64_t kMaxBytes = std::int64_t{2} << 30;
  ASSIGN_OR_RETURN(const std::unique_ptr<FileWriter> file, files.Create());
  for (v1::PredictFileRequest request; receive(request);) {
    if (request.has_end()) return MappedFile::Open(file->path());
    if (!request.has_data()) return absl::InvalidArgumentError("After the header come data and an end marker.");
    if (file->size() + std::ssize(request.data()) > kMaxBytes) {
      return absl::OutOfRangeError("A file to predict may have 2 GiB. Split it, or use StreamPredict.");
    }
    RETURN_IF_ERROR(file->Append(request.data()));
  }
  return absl::AbortedError("The file was cut short: the stream ended with no end marker.");
}

}  // namespace

absl::StatusOr<v1::ListAssignmentsResponse> Results::ListAssignments(const v1::ListAssignmentsRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  ASSIGN_OR_RETURN(const Page page, Page::Of(request.parent() + "/assignments", request.page_token(),
                                             request.page_size(), kRowsInMessage, kRowsInMessage));
  v1::ListAssignmentsResponse response;
  *response.mutable_assignments() = SliceResult(*result, page.position(), page.size(), request.silhouettes());
  const RowIndex next = page.position() + response.assignments().clusters_size();
  if (next < result->summary().row_count()) response.set_next_page_token(page.TokenAt(next));
  return response;
}

absl::Status Results::StreamAssignments(const v1::StreamAssignmentsRequest& request, Sender<v1::Assignments> send) {
  if (request.first_row() < 0) return absl::InvalidArgumentError("first_row cannot be negative.");
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  return SendSlices(
      request.first_row(), result->summary().row_count(),
      [&](RowIndex first) { return SliceResult(*result, first, kRowsInMessage, request.silhouettes()); }, send);
}

absl::Status Results::Export(const v1::ExportResultRequest& request, Sender<v1::ExportChunk> send) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.name()));
  return ExportAssignments(*result, request, send);
}

absl::StatusOr<v1::Assignments> Results::Predict(const Call& call, const v1::PredictRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.result()));
  ASSIGN_OR_RETURN(const auto rows, ReadNewRows(*result->table(), request.rows()));
  ASSIGN_OR_RETURN(const Assignments placed, PlaceRows(call, *result, rows));
  v1::Assignments response = SliceAssignments(*rows, placed.labels, placed.confidence, 0, kRowsInMessage);
  if (response.clusters_size() < rows->rows()) {
    return absl::OutOfRangeError(
        fmt::format("One request may have {} rows, with 2 MiB of ids. Use StreamPredict.", kRowsInMessage));
  }
  return response;
}

absl::Status Results::PredictFile(const Call& call, Receiver<v1::PredictFileRequest> receive,
                                  Sender<v1::Assignments> send) {
  v1::PredictFileRequest first;
  if (!receive(first) || first.header().parts_size() != 1) {
    return absl::InvalidArgumentError("The first message must be a header with one part.");
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(first.header().result()));
  ASSIGN_OR_RETURN(const auto file, ReceiveFile(storage_.files(), receive));
  ASSIGN_OR_RETURN(const auto rows, ReadNewRows(*result->table(), first.header().parts(0), file->bytes()));
  ASSIGN_OR_RETURN(const Assignments placed, PlaceRows(call, *result, rows));
  return SendSlices(
      0, rows->rows(),
      [&](RowIndex row) { return SliceAssignments(*rows, placed.labels, placed.confidence, row, kRowsInMessage); },
      send);
}

}  // namespace akin
