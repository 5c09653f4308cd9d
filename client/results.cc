#include "client/results.h"

#include "akin/v1/layout.grpc.pb.h"
#include "akin/v1/result.grpc.pb.h"
#include "client/internal/calls.h"
#include "client/internal/file_reader.h"

namespace akin::client {
namespace {

using ResultStub = v1::ResultService::Stub;

void AppendAssignments(const v1::Assignments& batch, v1::Assignments& all) {
  all.MergeFrom(batch);
  all.clear_first_row();
}

absl::Status TryPredictFiles(const Connection& connection, const std::string& name, bool codes,
                             std::deque<internal::FileReader>& readers, v1::Assignments& all) {
  ResultStub stub(connection.channel);
  internal::Attempt attempt(internal::Unhurried(connection));
  const auto stream = stub.PredictFile(attempt.context());
  v1::PredictFileRequest message;
  message.mutable_header()->set_result(name);
  message.mutable_header()->set_codes(codes);
  for (const internal::FileReader& reader : readers) *message.mutable_header()->add_parts() = reader.part();
  bool open = stream->Write(message);
  for (int index = 0; index < std::ssize(readers); ++index) {
    message.set_part(index);
    for (int64_t offset = 0; open; offset += message.data().size()) {
      const absl::Status status = readers[index].Read(offset, connection, *message.mutable_data());
      if (!status.ok()) return internal::Abandon(attempt, *stream, status);
      if (message.data().empty()) break;
      open = stream->Write(message);
    }
  }
  message.mutable_end();
  if (open && stream->Write(message)) stream->WritesDone();
  all.Clear();
  return internal::Drain<v1::Assignments>(attempt, *stream, [&](const v1::Assignments& batch) {
    AppendAssignments(batch, all);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<v1::Result> Results::Get(const std::string& name) const {
  return internal::Call(internal::Unhurried(connection_), &ResultStub::GetResult,
                        internal::Named<v1::GetResultRequest>(name));
}

absl::StatusOr<std::vector<v1::Result>> Results::List() const {
  return internal::ListAll(connection_, &ResultStub::ListResults, &v1::ListResultsResponse::mutable_results);
}

absl::Status Results::Delete(const std::string& name) const {
  return internal::CallDelete(connection_, &ResultStub::DeleteResult, internal::Named<v1::DeleteResultRequest>(name));
}

absl::StatusOr<v1::Result> Results::Derive(const std::string& name, int clusters) const {
  auto request = internal::Named<v1::DeriveResultRequest>(name);
  request.set_clusters(clusters);
  return internal::Call(internal::Unhurried(connection_), &ResultStub::DeriveResult, request);
}

absl::StatusOr<v1::Assignments> Results::Assignments(const std::string& name, bool silhouettes) const {
  auto request = internal::Under<v1::StreamAssignmentsRequest>(name);
  request.set_silhouettes(silhouettes);
  return AllAssignments(std::move(request));
}

absl::StatusOr<v1::Assignments> Results::Codes(const std::string& name) const {
  auto request = internal::Under<v1::StreamAssignmentsRequest>(name);
  request.set_codes(true);
  return AllAssignments(std::move(request));
}

absl::StatusOr<v1::Assignments> Results::AllAssignments(v1::StreamAssignmentsRequest request) const {
  v1::Assignments all;
  RETURN_IF_ERROR(ForEachAssignments(std::move(request), [&](const v1::Assignments& batch) {
    AppendAssignments(batch, all);
    return absl::OkStatus();
  }));
  return all;
}

absl::Status Results::ForEachAssignments(v1::StreamAssignmentsRequest request,
                                         const std::function<absl::Status(const v1::Assignments&)>& visit) const {
  internal::Retries retries(connection_);
  return retries.Run([&] {
    return internal::ReadStream(connection_, &ResultStub::StreamAssignments, request,
                                [&](const v1::Assignments& batch) {
                                  retries.Reset();
                                  request.set_first_row(batch.first_row() + batch.clusters_size());
                                  return visit(batch);
                                });
  });
}

absl::StatusOr<v1::ListClustersResponse> Results::Clusters(const std::string& name) const {
  v1::ListClustersResponse all;
  RETURN_IF_ERROR(internal::ForEachPage(internal::Unhurried(connection_), &ResultStub::ListClusters,
                                        internal::Under<v1::ListClustersRequest>(name),
                                        [&](const v1::ListClustersResponse& page) {
                                          all.mutable_clusters()->MergeFrom(page.clusters());
                                          all.mutable_center_columns()->MergeFrom(page.center_columns());
                                          return absl::OkStatus();
                                        }));
  return all;
}

absl::StatusOr<std::vector<v1::FeatureWeight>> Results::FeatureWeights(const std::string& name) const {
  return internal::ListAll(connection_, &ResultStub::ListFeatureWeights,
                           &v1::ListFeatureWeightsResponse::mutable_features,
                           internal::Under<v1::ListFeatureWeightsRequest>(name));
}

absl::StatusOr<v1::HubnessReport> Results::Hubness(const v1::MeasureHubnessRequest& request) const {
  return internal::Call(internal::Unhurried(connection_), &ResultStub::MeasureHubness, request);
}

absl::StatusOr<v1::Layout> Results::Layout(const v1::StreamLayoutRequest& request) const {
  v1::Layout all;
  RETURN_IF_ERROR(internal::Retries(connection_).Run([&] {
    all.Clear();
    return internal::ReadStream(connection_, &v1::LayoutService::Stub::StreamLayout, request,
                                [&](const v1::Layout& part) {
                                  all.MergeFrom(part);
                                  return absl::OkStatus();
                                });
  }));
  return all;
}

absl::Status Results::Export(const v1::ExportResultRequest& request,
                             const std::function<absl::Status(std::string_view)>& write) const {
  internal::Retries retries(connection_);
  size_t written = 0;
  return retries.Run([&] {
    size_t to_skip = written;  // A result never changes, so a second try sends the same bytes.
    return internal::ReadStream(connection_, &ResultStub::ExportResult, request, [&](const v1::ExportChunk& chunk) {
      const std::string_view fresh = std::string_view(chunk.data()).substr(std::min(to_skip, chunk.data().size()));
      to_skip -= chunk.data().size() - fresh.size();
      if (fresh.empty()) return absl::OkStatus();
      retries.Reset();
      written += fresh.size();
      return write(fresh);
    });
  });
}

absl::StatusOr<v1::Assignments> Results::Predict(const std::string& name, const Input& input, bool codes) const {
  if (const File* file = std::get_if<File>(&input)) return Predict(name, std::vector<File>{*file}, codes);
  v1::PredictRequest request;
  request.set_result(name);
  request.set_codes(codes);
  v1::Assignments all;
  for (int64_t first = 0;; request.mutable_rows()->Clear()) {
    const int64_t count = std::get<RowBatches>(input)(first, *request.mutable_rows());
    if (count == 0) return all;
    first += count;
    // Codes may take several responses.
    for (request.set_first_row(0); request.first_row() < count;) {
      ASSIGN_OR_RETURN(const v1::Assignments batch, internal::Call(connection_, &ResultStub::Predict, request));
      if (batch.clusters().empty()) break;
      AppendAssignments(batch, all);
      request.set_first_row(request.first_row() + batch.clusters_size());
    }
  }
}

absl::StatusOr<v1::Assignments> Results::Predict(const std::string& name, const std::vector<File>& parts,
                                                 bool codes) const {
  std::deque<internal::FileReader> readers;
  for (const File& file : parts) {
    ASSIGN_OR_RETURN(internal::FileReader reader, internal::FileReader::Open(file));
    readers.push_back(std::move(reader));
  }
  v1::Assignments all;
  RETURN_IF_ERROR(
      internal::Retries(connection_).Run([&] { return TryPredictFiles(connection_, name, codes, readers, all); }));
  return all;
}

Predictor Results::OpenPredictor(const std::string& name) const {
  using Predictions = internal::Conversation<ResultStub, v1::PredictRequest, v1::Assignments>;
  return [name, stream = std::make_shared<Predictions>(connection_, &ResultStub::StreamPredict)](const v1::Rows& rows) {
    v1::PredictRequest request;
    request.set_result(name);
    *request.mutable_rows() = rows;
    return stream->Exchange(request);
  };
}

}  // namespace akin::client
