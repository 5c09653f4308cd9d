#include <poll.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>

#include "client/client.h"
#include "proto/status/macros.h"
#include "server/api/http/gateway.h"
#include "server/api/http/site.h"

namespace akin::http {
namespace {

absl::StatusOr<std::unique_ptr<Gateway>> StartFor(const std::string& server, const client::ConnectionOptions& upstream,
                                                  const GatewayOptions& options) {
  ASSIGN_OR_RETURN(const Site site, Site::Of(options));
  if (!site.on_loopback()) {
    return absl::InvalidArgumentError("This gateway has no TLS, so --http-listen must be on loopback.");
  }
  ASSIGN_OR_RETURN(const client::Client client, client::Client::Connect(server, upstream));
  return Gateway::Start(options, client.channel());
}

// Call it before any thread starts.
int CatchStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

}  // namespace

int GatewayMain(int argc, char** argv) {
  // The server may take this process for its administrator, as on its socket. No caller must inherit that.
  GatewayOptions options{.listen = "127.0.0.1:7451", .require_token = true, .drain_time = std::chrono::seconds(1)};
  std::string server;
  client::ConnectionOptions upstream;
  bool supervised = false;
  CLI::App app("Serves HTTP/JSON and the page on loopback, for a server elsewhere. Every call needs a token.",
               "akin-server gateway");
  app.add_option("--server", server, "The server's HOST:PORT, or unix:DATA_DIR/akin.sock")->required();
  app.add_flag("--tls", upstream.tls.enabled, "Reach the server by TLS, and trust the system's authorities");
  app.add_option("--tls-ca", upstream.tls.authority, "Reach it by TLS, and trust these authorities");
  app.add_option("--tls-cert", upstream.tls.certificate, "This process's certificate, for mutual TLS");
  app.add_option("--tls-key", upstream.tls.key, "Its private key");
  AddGatewayFlags(app, options);
  app.add_flag("--supervised", supervised, R"(Print "ready URL" or "error MESSAGE", and exit when the input closes)");
  CLI11_PARSE(app, argc, argv);

  spdlog::set_default_logger(spdlog::stderr_logger_mt("akin"));
  std::signal(SIGPIPE, SIG_IGN);
  std::array<pollfd, 2> stops = {
      {{.fd = CatchStopSignals(), .events = POLLIN}, {.fd = supervised ? STDIN_FILENO : -1, .events = POLLRDHUP}}};
  const auto gateway = StartFor(server, upstream, options);
  const std::string outcome = gateway.ok() ? (*gateway)->url() : std::string(gateway.status().message());
  if (supervised) {
    dprintf(STDOUT_FILENO, "%s %s\n", gateway.ok() ? "ready" : "error", outcome.c_str());
  } else if (gateway.ok()) {
    spdlog::info("Serving HTTP on {}", outcome);
  } else {
    spdlog::error("{}", outcome);
  }
  if (!gateway.ok()) return EXIT_FAILURE;
  TEMP_FAILURE_RETRY(poll(stops.data(), stops.size(), /*timeout=*/-1));
  return EXIT_SUCCESS;
}

}  // namespace akin::http
