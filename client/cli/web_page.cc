#include "client/cli/web_page.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "client/cli/terminal.h"
#include "client/spawn.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

// With `line` as the program's input and output.
absl::Status Launch(const std::vector<std::string>& command, const client::Descriptor& line) {
  return client::SpawnDetached(command, {line.number(), line.number(), line.number()}).status();
}

// Nothing at the end of the input.
absl::StatusOr<std::optional<std::string>> AwaitLine(int descriptor, const std::stop_token& stop) {
  std::string line;
  for (char byte = 0; byte != '\n'; line += byte) {
    RETURN_IF_ERROR(client::AwaitInput(descriptor, stop));
    if (read(descriptor, &byte, 1) != 1) return std::nullopt;
  }
  line.pop_back();
  return line;
}

// An `akin-server gateway`, which exits when `line` is closed.
struct RunningGateway {
  client::Descriptor line;
  std::string url;
};

absl::StatusOr<RunningGateway> StartGateway(const Session& session, const std::string& listen) {
  std::vector<std::string> command = {ServerProgram(), "gateway", "--supervised", "--http-listen", listen};
  if (const client::PrivateServer* server = session.private_server()) {
    const std::string own_folder = fmt::format("/proc/{}/", getpid());
    command.insert(command.end(), {"--server", absl::StrReplaceAll(server->address(), {{"/proc/self/", own_folder}})});
  } else {
    std::ranges::move(session.LocationWords(), std::back_inserter(command));
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return client::SystemError("make a socket");
  RunningGateway gateway{client::Descriptor(ends[0])};
  RETURN_IF_ERROR(Launch(command, client::Descriptor(ends[1])));
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<std::string> line, AwaitLine(gateway.line.number(), session.stop()));
    if (!line) return absl::InternalError("akin-server gateway stopped as it started.");
    gateway.url = line->substr(line->find(' ') + 1);
    if (line->starts_with("error ")) return absl::UnavailableError(gateway.url);
    if (line->starts_with("ready ")) return gateway;
  }
}

// The whole page for whoever may give that away, and otherwise this campaign's questions.
absl::StatusOr<v1::Token> MakePageToken(const Session& session, const std::string& campaign,
                                        const std::string& annotator) {
  v1::Token token;
  token.set_display_name("akin ask --web");
  // In case this process is killed.
  token.mutable_expire_time()->set_seconds(absl::ToUnixSeconds(absl::Now() + absl::Hours(7 * 24)));
  token.set_role(v1::Token::ROLE_SERVICE);
  absl::StatusOr<v1::Token> made = session.uninterruptible().tokens().Create(token);
  if (!absl::IsPermissionDenied(made.status())) return made;
  token.set_role(v1::Token::ROLE_ANNOTATOR);
  token.set_annotator(annotator);
  token.add_campaigns(campaign);
  made = session.uninterruptible().tokens().Create(token);
  if (!absl::IsPermissionDenied(made.status())) return made;
  return absl::PermissionDeniedError("--web cannot use an annotator's token. Open your invitation link instead.");
}

std::string PercentEncoded(const std::string& text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    encoded += absl::ascii_isalnum(byte) ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

// Every user can read a command line, so the browser is given a private file in `folder` that leads to the link.
void OpenBrowser(const std::string& link, const std::filesystem::path& folder) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr && *std::getenv(name) != '\0'; };
  if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) return;
  const std::filesystem::path file = folder / "akin.html";
  std::ofstream(file) << fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0; url={}">)", link);
  const absl::StatusOr<client::Descriptor> nothing = client::Descriptor::Open("/dev/null", O_RDWR);
  // Without a browser, the link is still on the screen.
  if (nothing.ok()) Launch({is_set("BROWSER") ? std::getenv("BROWSER") : "xdg-open", file}, *nothing).IgnoreError();
}

}  // namespace

absl::Status AskInBrowser(Session& session, const std::string& campaign, const std::string& annotator) {
  // A browser keeps unsent answers by address, so the same port finds them again.
  absl::StatusOr<RunningGateway> gateway = StartGateway(session, "127.0.0.1:7452");
  if (absl::IsUnavailable(gateway.status())) gateway = StartGateway(session, "127.0.0.1:0");
  RETURN_IF_ERROR(gateway.status());

  ASSIGN_OR_RETURN(const v1::Token token, MakePageToken(session, campaign, annotator));
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "akin-XXXXXX";
  const bool has_folder = mkdtemp(folder.data()) != nullptr;
  const absl::Cleanup clean_up = [&] {
    session.uninterruptible().WithDeadline(absl::Now() + absl::Seconds(5)).tokens().Delete(token.name()).IgnoreError();
    if (has_folder) std::filesystem::remove_all(folder, ignored);
  };

  const std::string link =
      fmt::format("{}/#/{}?token={}&annotator={}", gateway->url, campaign, token.secret(), PercentEncoded(annotator));
  Notice("Answer in your browser. This link is for you alone:\n\n  " + link + "\n\nPress Enter here to finish.");
  if (has_folder) OpenBrowser(link, folder);
  ASSIGN_OR_RETURN(std::optional<std::string> line, AwaitLine(STDIN_FILENO, session.stop()));
  if (line) return absl::OkStatus();
  // With no input, as under nohup, only a signal ends it.
  do {
    ASSIGN_OR_RETURN(line, AwaitLine(gateway->line.number(), session.stop()));
  } while (line);
  return absl::UnavailableError("akin-server gateway has stopped.");
}

}  // namespace akin::cli
