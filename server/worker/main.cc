#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <thread>

#include "proto/status/macros.h"
#include "server/api/telemetry/log.h"
#include "server/worker/worker.h"

namespace {

struct Flags {
  akin::WorkerOptions worker;
  std::filesystem::path token_file;
  std::string log_format = "text";
};

std::string HostAndProcess() {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}/{}", host.data(), getpid());
}

void DeclareFlags(CLI::App& app, Flags& flags) {
  akin::WorkerOptions& worker = flags.worker;
  akin::client::TlsOptions& tls = worker.connection.tls;
  const char* temporary = std::getenv("TMPDIR");
  worker.scratch_directory = temporary != nullptr ? temporary : "/tmp";
  worker.name = HostAndProcess();
  app.add_option("--server", worker.server, "HOST:PORT or unix:PATH of akin-server")->required();
  app.add_option("--token-file", flags.token_file, "A worker's token; by default, $AKIN_TOKEN");
  app.add_flag("--tls", tls.enabled, "Use TLS, trusting the system's authorities");
  app.add_option("--tls-ca", tls.authority, "Use TLS, trusting the authorities in this PEM file");
  app.add_option("--tls-cert", tls.certificate, "The worker's certificate, for mutual TLS");
  app.add_option("--tls-key", tls.key, "Its private key");
  app.add_option("--name", worker.name, "What its jobs call it; by default, HOST/PID");
  app.add_option("--scratch-dir", worker.scratch_directory, "Where a job's rows lie while it runs")
      ->capture_default_str();
  app.add_option("--threads", worker.threads, "The most for each process; 0 means all of its cores")
      ->check(CLI::Range(0, 1 << 16));
  app.add_option("--memory-limit", worker.memory_limit, "For each process, such as 8GiB; 0 is the container's limit")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true));
  app.add_option_function<double>(
         "--exit-when-idle", [&worker](double seconds) { worker.idle_limit.emplace(seconds); },
         "Exit after this many seconds without a job")
      ->check(CLI::Range(0.0, 1e9));
  app.add_option("--log-format", flags.log_format, "How the lines on standard error look")
      ->check(CLI::IsMember({"text", "json"}));
  for (CLI::Option* option : app.get_options()) {
    const std::string name = absl::StrReplaceAll(absl::AsciiStrToUpper(option->get_single_name()), {{"-", "_"}});
    if (option != app.get_help_ptr()) option->envname("AKIN_" + name);
  }
  app.set_version_flag("--version", "akin-worker " AKIN_VERSION);
}

// Call it before any other thread starts, so that only its own sees the signals.
std::stop_token StopOnSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  std::stop_source source;
  std::thread([signals, source] {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
  }).detach();
  return source.get_token();
}

absl::Status Work(Flags& flags) {
  std::string& token = flags.worker.connection.token;
  if (!flags.token_file.empty()) {
    ASSIGN_OR_RETURN(token, akin::client::ReadTokenFile(flags.token_file));
  } else if (const char* given = std::getenv("AKIN_TOKEN")) {
    token = std::string(absl::StripAsciiWhitespace(given));
  }
  const std::stop_token stop = StopOnSignal();
  ASSIGN_OR_RETURN(const std::unique_ptr<akin::World> world, akin::World::Join());
  return akin::RunWorker(flags.worker, world.get(), stop);
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Runs an Akin server's jobs. Under mpirun, the ranks act as one worker.", "akin-worker");
  DeclareFlags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : 2;
  }
  akin::SetUpLog(flags.log_format == "json" ? akin::LogFormat::kJson : akin::LogFormat::kText, spdlog::level::info);
  umask(S_IRWXG | S_IRWXO);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead.
  const absl::Status status = Work(flags);
  if (status.ok() || absl::IsCancelled(status)) return EXIT_SUCCESS;
  spdlog::error("{}", std::string(status.message()));
  return EXIT_FAILURE;
}
