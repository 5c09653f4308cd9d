// The calls of Results that give rows' clusters: stored ones, and those of new rows.

#include <algorithm>

#include "server/common/pages.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/new_rows.h"
#include "server/results/codes.h"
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

// Cuts the assignments of a table's rows into messages, with the rows' codes if they are asked for.
class Slicer {
 public:
  static absl::StatusOr<Slicer> Make(const StoredResult& result, bool codes) {
    if (!codes) return Slicer(std::nullopt);
    ASSIGN_OR_RETURN(StoredResult::Predictor predictor, result.coding_predictor());
    return Slicer(std::move(predictor));
  }

  absl::StatusOr<v1::Assignments> Slice(const std::shared_ptr<const StoredTable>& table,
                                        std::span<const std::int32_t> labels, std::span<const float> confidences,
                                        RowRange wanted) const {
    if (coding_) wanted.count = std::min(wanted.count, CodedRowsInMessage(*coding_->coder));
    v1::Assignments slice = SliceAssignments(*table, labels, confidences, wanted.first, wanted.count);
    if (coding_ && slice.clusters_size() > 0) {
      ASSIGN_OR_RETURN(const Codes codes, EncodeRows(*coding_, table, {slice.first_row(), slice.clusters_size()}));
      *slice.mutable_codes() = CodesMessage(codes);
    }
    return slice;
  }

 private:
  explicit Slicer(std::optional<StoredResult::Predictor> coding) : coding_(std::move(coding)) {}

  std::optional<StoredResult::Predictor> coding_;
};

template <typename Request>
absl::StatusOr<v1::Assignments> SliceResult(const StoredResult& result, const Request& request, RowRange wanted) {
  ASSIGN_OR_RETURN(const Slicer slicer, Slicer::Make(result, request.codes()));
  ASSIGN_OR_RETURN(v1::Assignments slice, slicer.Slice(result.table(), result.labels(), result.confidences(), wanted));
  for (int row = 0; request.silhouettes() && row < slice.clusters_size(); ++row) {
    slice.add_silhouettes(result.SilhouetteOf(wanted.first + row));
  }
  return slice;
}

absl::Status SendSlices(RowIndex first, RowIndex rows,
                        absl::FunctionRef<absl::StatusOr<v1::Assignments>(RowRange)> slice_of,
                        Sender<v1::Assignments> send) {
  while (first < rows) {
    ASSIGN_OR_RETURN(const v1::Assignments slice, slice_of({first, kRowsInMessage}));
    RETURN_IF_ERROR(send(slice));
    first += slice.clusters_size();
  }
  return absl::OkStatus();
}

absl::StatusOr<Assignments> PlaceRows(const StoredResult& result, const std::shared_ptr<const StoredTable>& rows,
                                      Run& run) {
  const absl::StatusOr<StoredResult::Predictor>& predictor = result.predictor();
  RETURN_IF_ERROR(predictor.status());
  ASSIGN_OR_RETURN(const std::shared_ptr<const Points> points, predictor->features->Transform(rows, run));
  return predictor->model->Place(*points, run);
}

// Reads the bytes that follow the header, by way of files that are never committed.
absl::StatusOr<std::vector<std::shared_ptr<const MappedFile>>> ReceiveFiles(const FileStore& store,
                                                                            const v1::PredictFileHeader& header,
                                                                            Receiver<v1::PredictFileRequest> receive) {
  constexpr std::int64_t kMaxBytes = std::int64_t{2} << 30;
  std::vector<std::unique_ptr<FileWriter>> spools(header.parts_size());
  for (std::unique_ptr<FileWriter>& spool : spools) {
    ASSIGN_OR_RETURN(spool, store.Create());
    spool->DeferWrites();
  }
  v1::PredictFileRequest request;
  for (std::int64_t bytes = 0; receive(request) && !request.has_end();) {
    if (!request.has_data() || request.part() < 0 || request.part() >= header.parts_size()) {
      return absl::InvalidArgumentError("After the header come the data of its parts, and an end marker.");
    }
    bytes += std::ssize(request.data());
    if (bytes > kMaxBytes) return absl::OutOfRangeError("Files to predict may have 2 GiB in all. Split them.");
    RETURN_IF_ERROR(spools[request.part()]->Append(request.data()));
  }
  if (!request.has_end()) return absl::AbortedError("The file was cut short: the stream ended with no end marker.");
  std::vector<std::shared_ptr<const MappedFile>> mappings;
  for (const std::unique_ptr<FileWriter>& spool : spools) {
    ASSIGN_OR_RETURN(mappings.emplace_back(), MappedFile::Open(spool->path()));
  }
  return mappings;
}

}  // namespace

absl::StatusOr<v1::ListAssignmentsResponse> Results::ListAssignments(const v1::ListAssignmentsRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  ASSIGN_OR_RETURN(const Page page, Page::Of(request.parent() + "/assignments", request.page_token(),
                                             request.page_size(), kRowsInMessage, kRowsInMessage));
  v1::ListAssignmentsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_assignments(), SliceResult(*result, request, {page.position(), page.size()}));
  const RowIndex next = page.position() + response.assignments().clusters_size();
  if (next < result->summary().row_count()) response.set_next_page_token(page.TokenAt(next));
  return response;
}

absl::Status Results::StreamAssignments(const v1::StreamAssignmentsRequest& request, Sender<v1::Assignments> send) {
  if (request.first_row() < 0) return absl::InvalidArgumentError("first_row cannot be negative.");
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.parent()));
  return SendSlices(
      request.first_row(), result->summary().row_count(),
      [&](RowRange wanted) { return SliceResult(*result, request, wanted); }, send);
}

absl::Status Results::Export(const v1::ExportResultRequest& request, Sender<v1::ExportChunk> send) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.name()));
  return ExportAssignments(*result, request, send);
}

absl::StatusOr<v1::Assignments> Results::Predict(const Call& call, const v1::PredictRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(request.result()));
  if (request.first_row() < 0) return absl::InvalidArgumentError("first_row cannot be negative.");
  ASSIGN_OR_RETURN(const Slicer slicer, Slicer::Make(*result, request.codes()));
  ASSIGN_OR_RETURN(const auto rows, ReadNewRows(*result->table(), request.rows()));
  Run run = call.AsRun();
  ASSIGN_OR_RETURN(const Assignments placed, PlaceRows(*result, rows, run));
  ASSIGN_OR_RETURN(v1::Assignments response,
                   slicer.Slice(rows, placed.labels, placed.confidence, {request.first_row(), kRowsInMessage}));
  if (!request.codes() && response.first_row() + response.clusters_size() < rows->rows()) {
    return absl::OutOfRangeError(
        fmt::format("One request may have {} rows, with 2 MiB of ids. Use StreamPredict.", kRowsInMessage));
  }
  return response;
}

absl::Status Results::PredictFile(const Call& call, Receiver<v1::PredictFileRequest> receive,
                                  Sender<v1::Assignments> send) {
  v1::PredictFileRequest first;
  if (!receive(first) || first.header().parts().empty() || first.header().parts_size() > kMaxParts) {
    return absl::InvalidArgumentError(fmt::format("The first message must be a header with 1 to {} parts.", kMaxParts));
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, Open(first.header().result()));
  ASSIGN_OR_RETURN(const Slicer slicer, Slicer::Make(*result, first.header().codes()));
  ASSIGN_OR_RETURN(const auto received, ReceiveFiles(storage_.files(), first.header(), receive));
  std::vector<NewFile> files;
  files.reserve(received.size());
  for (int part = 0; const auto& file : received) files.push_back({first.header().parts(part++), file->bytes(), file});
  std::shared_ptr<const StoredTable> rows;
  const auto place = [&](Run& run) -> absl::StatusOr<Assignments> {
    ASSIGN_OR_RETURN(rows, ReadNewFiles(*result->table(), files, run));
    return PlaceRows(*result, rows, run);
  };
  ASSIGN_OR_RETURN(const Assignments placed, file_predictions_.Do(call.AsRun(), place));
  return SendSlices(
      0, rows->rows(), [&](RowRange wanted) { return slicer.Slice(rows, placed.labels, placed.confidence, wanted); },
      send);
}

}  // namespace akin
