#include "server/api/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grpc/health/v1/health.pb.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>

#include <regex>

#include "proto/grpc_lifetime.h"
#include "server/api/services.h"
#include "server/campaigns/campaigns.h"
#include "server/jobs/jobs.h"

namespace akin {
namespace {

constexpr int kMaxCallThreads = 512;
constexpr int kMaxStreamThreads = 64;
constexpr int kMaxRequestBytes = 16 << 20;

absl::Status CheckListenAddress(const std::string& address) {
  if (std::regex_match(address, std::regex(R"((localhost|\[::1\]|127(\.\d{1,3}){3}):\d{1,5})")))
    return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      R"(Cannot listen on "{}": callers are not authenticated, so it must be a loopback HOST:PORT, such as 127.0.0.1:7450.)",
      address));
}

void Configure(grpc::ServerBuilder& builder) {
  // With SO_REUSEPORT, a second server would silently take half of the first one's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // With the default of 2, a busy server starts and ends a thread for most calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCallThreads));
}

}  // namespace

struct Server::Parts {
  Parts(std::unique_ptr<Storage> opened, Descriptor directory, const ServerOptions& options)
      : storage(std::move(opened)),
        directory(std::move(directory)),
        datasets(*storage),
        results(*storage, datasets),
        campaigns(*storage, datasets, results, options.campaign_idle_time),
        jobs(*storage, datasets, results, std::bind_front(&Campaigns::AnswersThatHold, &campaigns),
             {.concurrent_jobs = options.concurrent_jobs}) {}

  std::unique_ptr<Storage> storage;
  Descriptor directory;
  Datasets datasets;
  Results results;
  Campaigns campaigns;
  Jobs jobs;
  TaskQueue stream_workers{kMaxStreamThreads, TaskQueue::Priority::kInteractive};
  std::array<std::unique_ptr<grpc::Service>, 5> services = {
      MakeDatasetService(datasets), MakeJobService(jobs, stream_workers), MakeResultService(results, stream_workers),
      MakeCampaignService(campaigns, stream_workers), MakeLayoutService(datasets, results, campaigns)};
  std::unique_ptr<grpc::Server> grpc;
  std::string address;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  if (!options.listen.empty()) RETURN_IF_ERROR(CheckListenAddress(options.listen));
  ASSIGN_OR_RETURN(std::unique_ptr<Storage> storage, Storage::Open(options.data_directory));
  ASSIGN_OR_RETURN(Descriptor directory, Descriptor::Open(options.data_directory, O_RDONLY | O_DIRECTORY));
  auto parts = std::make_unique<Parts>(std::move(storage), std::move(directory), options);
  RETURN_IF_ERROR(parts->jobs.Resume());

  KeepGrpcUntilExit();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links the descriptor that reflection serves.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  for (const auto& service : parts->services) builder.RegisterService(service.get());
  // A socket's path may have only 108 bytes, and the directory may be deeper than that.
  builder.AddListeningPort(fmt::format("unix:/proc/self/fd/{}/akin.sock", parts->directory.get()),
                           grpc::InsecureServerCredentials());
  int port = 0;
  if (!options.listen.empty()) builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  parts->grpc = builder.BuildAndStart();
  if (parts->grpc == nullptr) {
    return absl::UnavailableError(
        options.listen.empty()
            ? fmt::format("Cannot make a socket in {}.", options.data_directory.string())
            : fmt::format("Cannot listen on {}. If it is in use, pass another --listen.", options.listen));
  }
  if (port != 0) parts->address = fmt::format("{}:{}", options.listen.substr(0, options.listen.rfind(':')), port);
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  constexpr std::chrono::seconds kDrainTime(5);
  parts_->grpc->GetHealthCheckService()->Shutdown();
  parts_->jobs.Stop();
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  parts_->stream_workers.Stop();
  parts_->campaigns.Stop();
}

const std::string& Server::address() const { return parts_->address; }

}  // namespace akin
