#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace akin {

// The path of one of the project's programs, such as "akin-server".
std::filesystem::path BuiltProgram(std::string_view name);

// A child process with pipes on its input and output. It is killed with the object, or if the test dies.
// Whatever goes wrong throws, which ends the test.
class Process {
 public:
  struct Outcome {
    int exit_code = 0;  // 128 + the signal, if one ended it.
    std::string out;    // What ReadLine has not taken.
    std::string err;
  };

  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  void Write(std::string_view bytes) const;
  // The next line of standard output, without its line break; nothing once that is closed.
  std::optional<std::string> ReadLine();
  // All of standard error so far.
  std::string Errors() const;
  void Signal(int signal) const;
  // Ends its input, unless told to leave that open, and waits for it to exit.
  Outcome Wait(bool close_input = true);

 private:
  bool ReadMore();

  pid_t pid_ = -1;
  int input_ = -1;
  int output_ = -1;
  int errors_ = -1;  // A file in memory, so that the child never blocks on it.
  std::string unread_;
};

}  // namespace akin
