#include "server/worker/server_link.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "akin/v1/worker.grpc.pb.h"
#include "client/client.h"
#include "client/internal/calls.h"
#include "server/dispatch/parts.h"

namespace akin {
namespace {

using WorkerStub = v1::WorkerService::Stub;

// A server with too many open streams will have room later.
absl::Status BusyAsUnavailable(const absl::Status& status) {
  return absl::IsResourceExhausted(status) ? absl::UnavailableError(status.message()) : status;
}

// One try of a call that sends `header` and `bytes` in parts.
template <typename Request>
absl::Status SendInParts(const client::Connection& connection,
                         std::unique_ptr<grpc::ClientWriter<Request>> (WorkerStub::*method)(grpc::ClientContext*,
                                                                                            google::protobuf::Empty*),
                         const Request& header, std::string_view bytes) {
  WorkerStub stub(connection.channel);
  client::internal::Attempt attempt(connection);
  google::protobuf::Empty response;
  const auto stream = (stub.*method)(attempt.context(), &response);
  // If a write fails, Finish says why.
  const auto send = [&](const Request& part) {
    return stream->Write(part) ? absl::OkStatus() : absl::CancelledError();
  };
  if (PartWriter<Request>(header, send).Finish(bytes).ok()) stream->WritesDone();
  return BusyAsUnavailable(FromGrpc(stream->Finish()));
}

}  // namespace

absl::StatusOr<ServerLink> ServerLink::Connect(const std::string& address, const client::ConnectionOptions& options,
                                               const std::stop_token& stop) {
  constexpr int kTriesPerWarning = 120;
  for (int tries = 0; !stop.stop_requested(); ++tries) {
    const absl::StatusOr<client::Client> client = client::Client::Connect(address, options);
    if (client.ok()) return ServerLink({.channel = client->channel(), .options = options, .stop = stop});
    if (!absl::IsUnavailable(client.status())) return client.status();
    if (tries % kTriesPerWarning == 0) spdlog::warn("{} Waiting for it.", std::string(client.status().message()));
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
  return absl::CancelledError("Stopped before the server answered.");
}

ServerLink ServerLink::WithStop(std::stop_token stop) const {
  ServerLink link = *this;
  link.connection_.stop = std::move(stop);
  return link;
}

client::Connection ServerLink::Within(absl::Duration call_timeout, absl::Duration retry_window) const {
  client::Connection connection = connection_;
  connection.options.call_timeout = call_timeout;
  connection.options.retry_window = retry_window;
  return connection;
}

absl::StatusOr<v1::LeaseJobResponse> ServerLink::LeaseJob(const v1::LeaseJobRequest& request) const {
  return client::internal::Call(Within(absl::Seconds(30), absl::Seconds(5)), &WorkerStub::LeaseJob, request);
}

absl::Status ServerLink::Renew(const v1::Lease& lease, const v1::JobProgress& progress) const {
  v1::RenewLeaseRequest request;
  request.set_lease(lease.name());
  *request.mutable_progress() = progress;
  const client::Connection connection = Within(absl::Seconds(lease.seconds()), absl::Seconds(5));
  return client::internal::Call(connection, &WorkerStub::RenewLease, request).status();
}

absl::Status ServerLink::Release(const v1::Lease& lease) const {
  v1::ReleaseLeaseRequest request;
  request.set_lease(lease.name());
  const client::Connection connection = Within(absl::Seconds(5), absl::Seconds(2));
  return client::internal::Call(connection, &WorkerStub::ReleaseLease, request).status();
}

absl::StatusOr<Download> ServerLink::Read(
    const v1::Lease& lease, v1::ReadInputRequest request,
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<FileWriter>>()> create) const {
  request.set_lease(lease.name());
  const client::Connection connection = Within(absl::InfiniteDuration(), absl::Seconds(30 + (4 * lease.seconds())));
  Download download;
  RETURN_IF_ERROR(client::internal::Retries(connection).Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(download.file, create());
    absl::Status written;
    const absl::Status status =
        client::internal::ReadStream(connection, &WorkerStub::ReadInput, request, [&](v1::InputPart& part) {
          written = download.file->Append(part.data());
          part.clear_data();
          if (part.has_dataset()) download.header = part;
          return written;
        });
    return written.ok() ? BusyAsUnavailable(status) : written;
  }));
  return download;
}

absl::Status ServerLink::SaveCheckpoint(const v1::Lease& lease, std::string_view bytes) const {
  v1::SaveCheckpointRequest header;
  header.set_lease(lease.name());
  header.set_size_bytes(std::ssize(bytes));
  return SendInParts(connection_, &WorkerStub::SaveCheckpoint, header, bytes);
}

absl::Status ServerLink::Finish(const v1::FinishJobRequest::Outcome& outcome, std::string_view file) const {
  v1::FinishJobRequest header;
  *header.mutable_outcome() = outcome;
  const client::Connection connection = Within(absl::InfiniteDuration(), absl::InfiniteDuration());
  return client::internal::Retries(connection).Run([&] {
    return SendInParts(connection, &WorkerStub::FinishJob, header, file);
  });
}

}  // namespace akin
