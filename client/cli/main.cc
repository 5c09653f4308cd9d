#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>

#include "client/cli/command.h"
#include "client/cli/terminal.h"

namespace akin::cli {
namespace {

std::atomic<int> caught_signal = 0;

void DeclareCommands(const Command& akin) {
  AddClusterCommand(akin);
  AddAskCommand(akin);
  AddPredictCommand(akin);
  AddHubnessCommand(akin);
  AddSimulateCommand(akin);
  AddMethodCommands(akin);
  AddDatasetCommands(akin.Family("datasets", "Upload, append to, list and delete stored tables"));
  AddJobCommands(akin.Family("jobs", "List, watch, cancel and delete jobs"));
  AddResultCommands(akin.Family("results", "Read and export stored clusterings"));
  AddCampaignCommands(akin.Family("campaigns", "Run a campaign of questions as its owner"));
  AddTokenCommands(akin.Family("tokens", "Make, list and revoke the tokens that callers show"));
  AddBackupCommand(akin);
}

// Ends the process as the signal would have, so that a calling script stops too.
[[noreturn]] void DieOf(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
  std::_Exit(128 + signal);
}

// The first Ctrl-C asks the command to stop and clean up; a later one ends it at once. Call before any thread starts.
std::stop_token CatchInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) {
      std::signal(signal, SIG_IGN);  // As under nohup.
    } else {
      sigaddset(&signals, signal);
    }
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  const std::stop_source stop;
  std::thread([signals, stop] {
    int signal = 0;
    sigwait(&signals, &signal);
    caught_signal = signal;
    stop.request_stop();
    const auto first = std::chrono::steady_clock::now();
    // timeout(1) and others send one signal twice: to the process, and to its group.
    while (sigwait(&signals, &signal) != 0 ||
           std::chrono::steady_clock::now() - first < std::chrono::milliseconds(200)) {
    }
    DieOf(signal);
  }).detach();
  return stop.get_token();
}

// As `head` does, which is no error worth a message.
bool ReaderHasLeft() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0;
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  if (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status)) return 2;
  if (absl::IsNotFound(status)) return 3;
  if (absl::IsFailedPrecondition(status) || absl::IsAlreadyExists(status)) return 4;
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsResourceExhausted(status)) return 5;
  if (absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status)) return 6;
  return 1;
}

int RunInvocation(const Invocation& invocation, const std::string& program) {
  Session session(invocation.location, CatchInterrupts(), program);
  absl::Status status = session.Connect();
  if (status.ok()) status = invocation.action(session);
  if (status.ok() && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    status = client::SystemError("write to standard output");
  }
  if (std::ferror(stdout) != 0 && ReaderHasLeft()) caught_signal = SIGPIPE;
  if (!status.ok() && caught_signal == 0) {
    Notice("akin: " + std::string(status.message()));
    if (absl::IsUnavailable(status) && session.private_server() != nullptr) {
      Notice("The server's log is " + session.private_server()->log_path().string());
    }
  }
  return ExitCode(status);
}

}  // namespace
}  // namespace akin::cli

int main(int argc, char** argv) {
  namespace cli = akin::cli;
  cli::Invocation invocation;
  if (const auto exit_code = cli::Command::Parse(argc, argv, cli::DeclareCommands, invocation)) return *exit_code;
  const int exit_code = cli::RunInvocation(invocation, argv[0]);
  if (cli::caught_signal != 0) cli::DieOf(cli::caught_signal);
  return exit_code;
}
