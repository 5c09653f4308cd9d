#include "server/api/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grpc/health/v1/health.pb.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <spdlog/spdlog.h>

#include <thread>

#include "proto/grpc_lifetime.h"
#include "server/api/gate.h"
#include "server/api/listeners.h"
#include "server/api/readings.h"
#include "server/api/services.h"
#include "server/campaigns/campaigns.h"
#include "server/dispatch/dispatcher.h"
#include "server/jobs/jobs.h"

namespace akin {
namespace {

constexpr int kMaxCallThreads = 2 * Gate::kMaxTransfers;
constexpr int kMaxStreamThreads = 64;
constexpr int kMaxRequestBytes = 16 << 20;
constexpr size_t kMaxBufferedBytes = size_t{1} << 30;
// For the last replies to leave, once no call is open.
constexpr std::chrono::milliseconds kFlushTime(500);

bool RequiresTokens(const ServerOptions& options) {
  return options.require_tokens || !options.admin_token_file.empty() || !options.worker_token_file.empty();
}

absl::Status CheckApiAddress(std::string_view flag, const std::string& address, const ServerOptions& options) {
  RETURN_IF_ERROR(CheckListenAddress(flag, address));
  if (!IsBeyondLoopback(address)) return absl::OkStatus();
  if (!RequiresTokens(options) && options.tls.client_authority.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("{} {} is beyond loopback, and callers are not authenticated. Pass --require-tokens, "
                    "--admin-token-file or --tls-client-ca, or listen on 127.0.0.1.",
                    flag, address));
  }
  if (options.tls.certificate.empty()) {
    spdlog::warn("{} {} has no TLS, so tokens and data cross the network in the clear.", flag, address);
  }
  return absl::OkStatus();
}

// A copy, or a volume's mount, may have opened them to others. The directory itself may be shared, and is left alone.
void MakeDataPrivate(const std::filesystem::path& directory) {
  namespace fs = std::filesystem;
  constexpr fs::perms kOthers = fs::perms::group_all | fs::perms::others_all;
  for (const char* name : {"akin.db", "akin.db-wal", "akin.db-shm", "files", "checkpoints"}) {
    std::error_code error;
    const fs::file_status status = fs::status(directory / name, error);
    if (error || (status.permissions() & kOthers) == fs::perms::none) continue;
    fs::permissions(directory / name, kOthers, fs::perm_options::remove, error);
    if (error) spdlog::warn("Cannot make {} private: {}", (directory / name).string(), error.message());
  }
}

Catalog CatalogOf(Datasets& datasets, Results& results, Campaigns& campaigns) {
  return {.dataset_of_campaign = std::bind_front(&Campaigns::DatasetOf, &campaigns),
          .constraint = std::bind_front(&Campaigns::GetConstraint, &campaigns),
          .dataset =
              [&datasets](const std::string& name) {
                v1::GetDatasetRequest request;
                request.set_name(name);
                return datasets.Get(request);
              },
          .result =
              [&results](const std::string& name) {
                v1::GetResultRequest request;
                request.set_name(name);
                return results.Get(request);
              }};
}

void Configure(const Gate* gate, grpc::ServerBuilder& builder) {
  // With SO_REUSEPORT, a second server would silently take half of the first one's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCallThreads).Resize(kMaxBufferedBytes));
  GuardBuiltInServices(gate, builder);
}

}  // namespace

struct Server::Parts {
  Parts(std::unique_ptr<Storage> opened, Descriptor directory, ServerOptions given)
      : options(std::move(given)), storage(std::move(opened)), directory(std::move(directory)) {}

  // A socket's path may have only 108 bytes, and the directory may be deeper than that.
  std::string SocketAddress() const { return fmt::format("unix:/proc/self/fd/{}/akin.sock", directory.get()); }

  absl::Status LoadTokens();
  absl::Status ServeGrpc(const std::shared_ptr<grpc::ServerCredentials>& credentials);
  absl::Status ServeHttp();
  absl::Status ServeMetrics();
  absl::Status ServeHealth();

  const ServerOptions options;
  std::unique_ptr<Storage> storage;
  Descriptor directory;
  Datasets datasets{*storage};
  Results results{*storage, datasets, options.memory_limit};
  Campaigns campaigns{*storage, datasets, results, options.campaign_idle_time, options.memory_limit};
  Jobs jobs{*storage,
            datasets,
            results,
            std::bind_front(&Campaigns::AnswersThatHold, &campaigns),
            {.concurrent_jobs = options.concurrent_jobs,
             .max_unfinished_jobs = options.max_queued_jobs,
             .memory_limit = options.memory_limit}};
  Dispatcher dispatcher{
      *storage, datasets, results, jobs, std::bind_front(&Campaigns::AnswersThatHold, &campaigns), options.lease_time};
  const Catalog catalog = CatalogOf(datasets, results, campaigns);
  Tokens tokens{storage->database(), catalog};
  std::unique_ptr<Meters> meters = options.metrics_listen.empty() ? nullptr : std::make_unique<Meters>();
  Gate gate{tokens, catalog, meters.get(), {RequiresTokens(options), options.max_streams, options.stall_time}};
  TaskQueue stream_workers{kMaxStreamThreads, TaskQueue::Priority::kInteractive};
  std::array<std::unique_ptr<grpc::Service>, 8> services = {
      MakeDatasetService(gate, datasets),
      MakeJobService(gate, jobs, stream_workers),
      MakeResultService(gate, results, stream_workers),
      MakeCampaignService(gate, campaigns, stream_workers),
      MakeLayoutService(gate, datasets, results, campaigns),
      MakeWorkerService(gate, dispatcher),
      MakeTokenService(gate, tokens),
      MakeBackupService(gate, std::filesystem::absolute(options.data_directory), storage->files()),
  };
  // Each is null unless it serves.
  std::unique_ptr<grpc::Server> grpc;
  std::unique_ptr<grpc::Server> health;
  std::unique_ptr<http::Gateway> gateway;
  std::unique_ptr<http::Listener> metrics;
  ServerAddresses addresses;
  bool has_started = false;
};

absl::Status Server::Parts::LoadTokens() {
  RETURN_IF_ERROR(tokens.Load());
  for (const auto& [file, role] : {std::pair(options.admin_token_file, v1::Token::ROLE_ADMINISTRATOR),
                                   std::pair(options.worker_token_file, v1::Token::ROLE_WORKER)}) {
    if (!file.empty()) RETURN_IF_ERROR(tokens.AddFile(file, role));
  }
  return absl::OkStatus();
}

absl::Status Server::Parts::ServeGrpc(const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links the descriptor that reflection serves.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(&gate, builder);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Above the gate's limits, which refuse a call where this one would only make it wait.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, options.max_streams + kMaxCallThreads);
  // With the default of 2, a busy server starts and ends a thread for most calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  for (const auto& service : services) builder.RegisterService(service.get());
  builder.AddListeningPort(SocketAddress(), grpc::InsecureServerCredentials());
  int port = 0;
  if (!options.listen.empty()) builder.AddListeningPort(options.listen, credentials, &port);
  grpc = builder.BuildAndStart();
  if (grpc == nullptr) {
    if (!options.listen.empty()) return CannotListen("--listen", options.listen);
    return absl::UnavailableError(fmt::format("Cannot make a socket in {}.", options.data_directory.string()));
  }
  if (port != 0) addresses.grpc = WithPort(options.listen, port);
  return absl::OkStatus();
}

absl::Status Server::Parts::ServeHttp() {
  http::GatewayOptions http = options.http;
  http.tls = options.tls;
  http.require_token = RequiresTokens(options);  // On the socket, a call without one would be the administrator's.
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetUserAgentPrefix(kGatewayAgent);
  // Not an in-process channel: in gRPC 1.51, that never frees a call which the server ends before the caller does.
  const auto channel = grpc::CreateCustomChannel(SocketAddress(), grpc::InsecureChannelCredentials(), arguments);
  channel->GetState(/*try_to_connect=*/true);
  ASSIGN_OR_RETURN(gateway, http::Gateway::Start(http, channel));
  addresses.http_url = gateway->url();
  return absl::OkStatus();
}

absl::Status Server::Parts::ServeMetrics() {
  const auto report = [this] { return meters->Report(ReadServer(gate, jobs, campaigns, options.data_directory)); };
  ASSIGN_OR_RETURN(metrics, ServeMetricsPage(options.metrics_listen, report));
  addresses.metrics = WithPort(options.metrics_listen, metrics->port());
  return absl::OkStatus();
}

absl::Status Server::Parts::ServeHealth() {
  grpc::ServerBuilder builder;
  Configure(nullptr, builder);
  builder.SetMaxReceiveMessageSize(4096);
  int port = 0;
  health = builder.AddListeningPort(options.health_listen, grpc::InsecureServerCredentials(), &port).BuildAndStart();
  if (health == nullptr) return CannotListen("--health-listen", options.health_listen);
  addresses.health = WithPort(options.health_listen, port);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  RETURN_IF_ERROR(CheckApiAddress("--listen", options.listen, options));
  RETURN_IF_ERROR(CheckApiAddress("--http-listen", options.http.listen, options));
  RETURN_IF_ERROR(CheckListenAddress("--metrics-listen", options.metrics_listen));
  RETURN_IF_ERROR(CheckListenAddress("--health-listen", options.health_listen));
  KeepGrpcUntilExit();
  ASSIGN_OR_RETURN(const auto credentials, CredentialsFrom(options.tls));
  ASSIGN_OR_RETURN(std::unique_ptr<Storage> storage, Storage::Open(options.data_directory));
  MakeDataPrivate(options.data_directory);
  ASSIGN_OR_RETURN(Descriptor directory, Descriptor::Open(options.data_directory, O_RDONLY | O_DIRECTORY));

  std::unique_ptr<Server> server(
      new Server(std::make_unique<Parts>(std::move(storage), std::move(directory), options)));
  Parts& parts = *server->parts_;
  RETURN_IF_ERROR(parts.LoadTokens());
  RETURN_IF_ERROR(parts.dispatcher.Resume());
  RETURN_IF_ERROR(parts.ServeGrpc(credentials));
  if (!options.http.listen.empty()) RETURN_IF_ERROR(parts.ServeHttp());
  if (!options.metrics_listen.empty()) RETURN_IF_ERROR(parts.ServeMetrics());
  if (!options.health_listen.empty()) RETURN_IF_ERROR(parts.ServeHealth());
  parts.has_started = true;
  return server;
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  Parts& parts = *parts_;
  std::vector<grpc::Server*> servers = {parts.grpc.get(), parts.health.get()};
  std::erase(servers, nullptr);
  for (const grpc::Server* server : servers) server->GetHealthCheckService()->Shutdown();
  if (parts.has_started) std::this_thread::sleep_for(parts.options.shutdown_delay);

  const auto deadline = std::chrono::steady_clock::now() + parts.options.drain_time;
  parts.gate.Close();
  parts.jobs.Stop();
  if (const int unfinished = parts.gate.Drain(deadline); unfinished > 0) {
    spdlog::warn("Calls that did not finish within --drain-seconds were ended: {}.", unfinished);
  }
  if (parts.gateway != nullptr) {
    // A call may have ended while its response still waits for a slow reader.
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    parts.gateway->set_drain_time(std::max(left, kFlushTime));
  }
  parts.gateway.reset();
  const auto flushed = std::chrono::system_clock::now() + kFlushTime;
  for (grpc::Server* server : servers) server->Shutdown(flushed);
  parts.metrics.reset();
  parts.stream_workers.Stop();
  parts.campaigns.Stop();
}

const ServerAddresses& Server::addresses() const { return parts_->addresses; }

}  // namespace akin
