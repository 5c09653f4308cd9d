#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <optional>
#include <thread>

#include "server/api/server.h"
#include "server/api/telemetry/log.h"
#include "server/dispatch/result_trial.h"

namespace {

struct Flags {
  akin::ServerOptions server;
  std::string log_format = "text";
  std::string log_level = "info";
  bool is_private = false;
  int ready_descriptor = -1;
};

CLI::Option* AddSeconds(CLI::App& app, const std::string& flag, std::chrono::milliseconds& time,
                        const std::string& help) {
  const auto set = [&time, flag](double seconds) {
    if (std::isnan(seconds)) throw CLI::ValidationError(flag, "it is not a number");  // No range check catches it.
    time = std::chrono::milliseconds(std::llround(1000 * seconds));
  };
  return app.add_option_function<double>(flag, set, help)
      ->default_str(fmt::to_string(std::chrono::duration<double>(time).count()))
      ->check(CLI::Range(0.0, 1e9));
}

void DeclareFlags(CLI::App& app, Flags& flags) {
  akin::ServerOptions& server = flags.server;
  app.option_defaults()->always_capture_default();
  app.add_option("--data-dir", server.data_directory, "Where everything is stored")->required();
  app.add_option("--listen", server.listen, "HOST:PORT to serve gRPC on; port 0 picks a free one");
  akin::http::AddGatewayFlags(app, server.http);
  app.add_option("--metrics-listen", server.metrics_listen, "HOST:PORT to serve Prometheus's /metrics on");
  app.add_option("--health-listen", server.health_listen, "HOST:PORT to serve only gRPC's health on, without TLS");

  app.add_option("--tls-cert", server.tls.certificate, "The server's certificate chain, as PEM");
  app.add_option("--tls-key", server.tls.key, "Its private key, as PEM");
  app.add_option("--tls-client-ca", server.tls.client_authority, "Admit only clients certified by these authorities");
  app.add_flag("--require-tokens", server.require_tokens, "Refuse calls without a token, but on the local socket");
  app.add_option("--admin-token-file", server.admin_token_file, "An administrator's token; implies --require-tokens");
  app.add_option("--worker-token-file", server.worker_token_file, "A worker's token; implies --require-tokens");

  app.add_option("--jobs", server.concurrent_jobs, "How many jobs run at once; 0 leaves all jobs to workers")
      ->check(CLI::Range(0, 1024));
  app.add_option("--max-queued-jobs", server.max_queued_jobs, "How many jobs may be unfinished")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--memory-limit", server.memory_limit, "Such as 8GiB; 0 is the container's limit or the machine's")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true));
  AddSeconds(app, "--lease-seconds", server.lease_time, "How long a silent worker keeps its job")
      ->check(CLI::Range(0.1, 3600.0));
  app.add_option("--max-streams", server.max_streams, "How many streams may be open")->check(CLI::Range(1, 1'000'000));
  AddSeconds(app, "--stall-seconds", server.stall_time, "How long an upload or download may wait for its caller")
      ->check(CLI::Range(0.1, 1e6));
  AddSeconds(app, "--campaign-idle-seconds", server.campaign_idle_time, "How long an unused campaign stays in memory");
  AddSeconds(app, "--shutdown-delay-seconds", server.shutdown_delay, "How long to go on serving after SIGTERM");
  AddSeconds(app, "--drain-seconds", server.drain_time, "How long open calls may then take to finish");
  app.add_option("--log-format", flags.log_format, "How the lines on standard error look")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_option("--log-level", flags.log_level, "The least that is logged; debug logs every call")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
}

// Returns an exit code if there is nothing to serve, as after --help or a misuse.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Akin's clustering service.", "akin-server");
  DeclareFlags(app, flags);
  // A private server inherits the environment of whichever command starts it, which is not meant for it.
  const bool reads_environment = std::count(argv, argv + argc, std::string_view("--private")) == 0;
  for (CLI::Option* option : app.get_options()) {
    const std::string name = absl::StrReplaceAll(absl::AsciiStrToUpper(option->get_single_name()), {{"-", "_"}});
    option->envname(reads_environment && option != app.get_help_ptr() ? "AKIN_" + name : "");
  }
  app.set_version_flag("--version", "akin-server " AKIN_VERSION);
  app.add_flag("--private", flags.is_private, "Serve only the local socket, and exit with the last akin command");
  app.add_option("--ready-fd", flags.ready_descriptor, R"(Write "ready ADDRESS [URL]" or "error MESSAGE" to this)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : 2;
  }
  if (flags.is_private) {
    flags.server.listen.clear();
    flags.server.require_tokens = true;  // Loopback is open to the machine's other users.
    if (app.count("--log-level") == 0) flags.log_level = "warning";
  } else if (app.count("--listen") == 0 && app.count("--http-listen") == 0) {
    flags.server.http.listen = "127.0.0.1:7451";
  }
  return std::nullopt;
}

// Each client holds a shared lock on this file. The exclusive one is kept until the process ends, so that a new
// client waits for this server to be gone.
void StopWithLastClient(const std::filesystem::path& data_directory) {
  std::thread([file = data_directory / "clients.lock"] {
    flock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), LOCK_EX);
    kill(getpid(), SIGTERM);
  }).detach();
}

void Announce(int descriptor, const std::string& lines) {
  if (descriptor < 0) return;
  dprintf(descriptor, "%s\n", lines.c_str());
  close(descriptor);
}

void AnnounceReady(const Flags& flags, const akin::ServerAddresses& addresses) {
  akin::LogEvent(spdlog::level::info, "Serving",
                 {{"version", AKIN_VERSION},
                  {"data_dir", flags.server.data_directory.native()},
                  {"grpc", addresses.grpc},
                  {"http", addresses.http_url},
                  {"metrics", addresses.metrics},
                  {"health", addresses.health}});
  std::string lines = "ready " + addresses.grpc;
  if (!addresses.http_url.empty()) lines += " " + addresses.http_url;
  if (!addresses.metrics.empty()) lines += "\nmetrics " + addresses.metrics;
  if (!addresses.health.empty()) lines += "\nhealth " + addresses.health;
  Announce(flags.ready_descriptor, lines);
}

}  // namespace

int main(int argc, char** argv) {
  if (akin::IsResultTrial(argc, argv)) return akin::RunResultTrial();
  if (argc > 1 && std::string_view(argv[1]) == "gateway") return akin::http::GatewayMain(argc - 1, argv + 1);
  Flags flags;
  if (const std::optional<int> exit_code = ParseFlags(argc, argv, flags)) return *exit_code;
  akin::SetUpLog(flags.log_format == "json" ? akin::LogFormat::kJson : akin::LogFormat::kText,
                 spdlog::level::from_str(flags.log_level));
  umask(S_IRWXG | S_IRWXO);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead.
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_SETMASK, &stop_signals, nullptr);

  auto server = akin::Server::Start(flags.server);
  if (!server.ok()) {
    const std::string message(server.status().message());
    spdlog::error("{}", message);
    Announce(flags.ready_descriptor, "error " + message);
    return EXIT_FAILURE;
  }
  AnnounceReady(flags, (*server)->addresses());
  if (flags.is_private) StopWithLastClient(flags.server.data_directory);
  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("Stopping");
  server->reset();
  spdlog::info("Stopped");
  return EXIT_SUCCESS;
}
