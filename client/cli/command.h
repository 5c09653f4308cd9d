#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/session.h"
#include "proto/status/macros.h"

namespace CLI {
class App;
}

namespace akin::cli {

using Action = std::function<absl::Status(Session&)>;

// What the command line asks for.
struct Invocation {
  ServerLocation location;
  Action action;
};

// Declares a command and its flags. It keeps CLI11, which is slow to compile, in one file.
// `flag` is "--name VALUE", or "--name" for a switch, or "NAME" for a required argument.
class Command {
 public:
  // Takes each value that the flag is given. An error is reported as a misuse of the flag.
  using Parser = std::function<absl::Status(const std::string&)>;

  // Returns an exit code if there is nothing to run, as after --help or a misuse.
  static std::optional<int> Parse(int argc, char** argv, void (*declare)(const Command&), Invocation& invocation);

  // A command that only holds others.
  Command Family(const std::string& name, const std::string& summary) const;

  // A command that calls `run` with the flags that its `Declare` has filled in.
  template <typename Flags, typename Run>
  void Add(const std::string& name, const std::string& summary, Run run) const {
    auto flags = std::make_shared<Flags>();
    const Command command = Leaf(name, summary, [flags, run](Session& session) { return run(*flags, session); });
    flags->Declare(command);
    command.DeclareLocation();
  }

  // The same command, with further flags listed under this heading.
  Command Under(std::string heading) const;

  void Once(const std::string& flag, const std::string& help, const Parser& parse) const;
  void Repeated(const std::string& flag, const std::string& help, const Parser& parse) const;
  void Switch(const std::string& flag, const std::string& help, bool& value) const;
  void Text(const std::string& flag, const std::string& help, std::string& value) const;
  void Texts(const std::string& flag, const std::string& help, std::vector<std::string>& values) const;
  // A whole number, `least` or more.
  void Count(const std::string& flag, const std::string& help, int64_t& value, int64_t least = 0) const;
  // Sets a string, whole number, boolean or enum field of `message`, or adds to a list of strings.
  void Field(const std::string& flag, const std::string& help, google::protobuf::Message& message,
             const std::string& field) const;

 private:
  Command(CLI::App* app, Invocation* invocation) : app_(app), invocation_(invocation) {}

  Command Leaf(const std::string& name, const std::string& summary, Action action) const;
  void DeclareLocation() const;
  void Declare(const std::string& flag, const std::string& help, bool repeated, const Parser& parse) const;

  CLI::App* app_;
  Invocation* invocation_;
  std::string heading_ = "Options";
};

// Each declares one part of the command line.
void AddClusterCommand(const Command& akin);
void AddAskCommand(const Command& akin);
void AddPredictCommand(const Command& akin);
void AddHubnessCommand(const Command& akin);
void AddSimulateCommand(const Command& akin);
void AddMethodCommands(const Command& akin);
void AddDatasetCommands(const Command& datasets);
void AddJobCommands(const Command& jobs);
void AddResultCommands(const Command& results);
void AddCampaignCommands(const Command& campaigns);
void AddCampaignLogCommands(const Command& campaigns);
void AddTokenCommands(const Command& tokens);
void AddBackupCommand(const Command& akin);

}  // namespace akin::cli
