#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

namespace akin {
namespace {

template <typename Integer>
Integer Checked(Integer result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

std::filesystem::path BuiltProgram(std::string_view name) { return std::filesystem::path(AKIN_BIN_DIR) / name; }

Process::Process(const std::vector<std::string>& command) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::array<int, 2> in{};
  std::array<int, 2> out{};
  Checked(pipe2(in.data(), O_CLOEXEC), "pipe");
  Checked(pipe2(out.data(), O_CLOEXEC), "pipe");
  errors_ = Checked(memfd_create("stderr", MFD_CLOEXEC), "memfd_create");
  pid_ = Checked(fork(), "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // Fires when the starting thread ends: start processes on the test's own.
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGINT, SIG_DFL);
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(errors_, STDERR_FILENO);
    execv(arguments[0], arguments.data());
    _exit(127);
  }
  close(in[0]);
  close(out[1]);
  input_ = in[1];
  output_ = out[0];
}

Process::~Process() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (const int descriptor : {input_, output_, errors_}) close(descriptor);
}

void Process::Write(std::string_view bytes) const {
  while (!bytes.empty()) bytes.remove_prefix(Checked(write(input_, bytes.data(), bytes.size()), "write"));
}

std::optional<std::string> Process::ReadLine() {
  while (unread_.find('\n') == std::string::npos) {
    if (!ReadMore()) return std::nullopt;
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::string Process::Errors() const {
  std::string text(1 << 20, '\0');
  text.resize(Checked(pread(errors_, text.data(), text.size(), 0), "pread"));
  return text;
}

void Process::Signal(int signal) const {
  if (pid_ > 0) Checked(kill(pid_, signal), "kill");
}

Process::Outcome Process::Wait(bool close_input) {
  if (close_input) close(std::exchange(input_, -1));
  while (ReadMore()) {
  }
  int status = 0;
  Checked(waitpid(std::exchange(pid_, -1), &status, 0), "waitpid");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(unread_), Errors()};
}

bool Process::ReadMore() {
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = Checked(read(output_, buffer.data(), buffer.size()), "read");
  unread_.append(buffer.data(), count);
  return count > 0;
}

}  // namespace akin
