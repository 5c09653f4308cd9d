#include <fcntl.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <thread>

#include "server/api/server.h"

namespace {

// Each client holds a shared lock on this file. The exclusive one is kept until the process ends, so that a new
// client waits for this server to be gone.
void StopWithLastClient(const std::filesystem::path& data_directory) {
  std::thread([file = data_directory / "clients.lock"] {
    flock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), LOCK_EX);
    kill(getpid(), SIGTERM);
  }).detach();
}

void Announce(int descriptor, std::string_view word, std::string_view detail) {
  if (descriptor < 0) return;
  dprintf(descriptor, "%s\n", fmt::format("{} {}", word, detail).c_str());
  close(descriptor);
}

}  // namespace

int main(int argc, char** argv) {
  akin::ServerOptions options;
  bool is_private = false;
  int ready_descriptor = -1;
  double idle_seconds = std::chrono::duration<double>(options.campaign_idle_time).count();
  CLI::App app("Akin's clustering service.", "akin-server");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", "akin-server " AKIN_VERSION);
  app.add_option("--data-dir", options.data_directory, "Where everything is stored")->required();
  app.add_option("--listen", options.listen, "HOST:PORT to serve gRPC on; port 0 picks a free one");
  app.add_option("--jobs", options.concurrent_jobs, "How many jobs run at once")->check(CLI::Range(1, 1024));
  app.add_option("--campaign-idle-seconds", idle_seconds, "How long an unused campaign stays in memory")
      ->check(CLI::Range(0.0, 1e9));
  app.add_flag("--private", is_private, "Serve only the data directory's socket, and exit with the last akin command");
  app.add_option("--ready-fd", ready_descriptor, "Write \"ready ADDRESS\" or \"error MESSAGE\" to this descriptor");
  CLI11_PARSE(app, argc, argv);
  options.campaign_idle_time = std::chrono::milliseconds(std::llround(1000 * idle_seconds));
  if (is_private) options.listen.clear();

  spdlog::set_default_logger(spdlog::stderr_logger_mt("akin"));
  spdlog::set_level(is_private ? spdlog::level::warn : spdlog::level::info);
  umask(S_IRWXG | S_IRWXO);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead.
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_SETMASK, &stop_signals, nullptr);

  const auto server = akin::Server::Start(options);
  if (!server.ok()) {
    const std::string message(server.status().message());
    spdlog::error("{}", message);
    Announce(ready_descriptor, "error", message);
    return EXIT_FAILURE;
  }
  spdlog::info("Serving {} on {}", options.data_directory.string(), (*server)->address());
  Announce(ready_descriptor, "ready", (*server)->address());
  if (is_private) StopWithLastClient(options.data_directory);
  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("Stopping");
  return EXIT_SUCCESS;
}
