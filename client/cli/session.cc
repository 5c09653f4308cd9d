#include "client/cli/session.h"

#include <absl/strings/ascii.h>

#include <cstdlib>

#include "client/cli/terminal.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

absl::StatusOr<std::filesystem::path> DefaultDataDir() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  if (data_home != nullptr && *data_home == '/') return std::filesystem::path(data_home) / "akin";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return std::filesystem::path(home) / ".local/share/akin";
  return absl::InvalidArgumentError("HOME is not set. Pass --data-dir or --server.");
}

// The environment's token is meant for a service: a private server would not know it.
absl::StatusOr<std::string> TokenFor(const ServerLocation& location) {
  if (!location.token_file.empty()) return client::ReadTokenFile(location.token_file);
  const char* token = std::getenv("AKIN_TOKEN");
  if (token == nullptr || location.address.empty()) return "";
  return std::string(absl::StripAsciiWhitespace(token));
}

}  // namespace

Session::~Session() {
  for (const std::string& name : temporaries_) {
    absl::Status status = Delete(name);
    if (absl::IsUnavailable(status) && server_ && server_->EnsureRunning().ok()) status = Delete(name);
    if (status.ok() || absl::IsNotFound(status)) continue;
    Notice(fmt::format("akin: {} is still stored: {}", name, std::string(status.message())));
  }
}

absl::Status Session::Connect() {
  client::ConnectionOptions options{.tls = location_.tls};
  ASSIGN_OR_RETURN(options.token, TokenFor(location_));
  if (!location_.address.empty()) {
    if (!location_.data_dir.empty()) return absl::InvalidArgumentError("Pass --server or --data-dir, not both.");
    ASSIGN_OR_RETURN(client_, client::Client::Connect(location_.address, options));
    return absl::OkStatus();
  }
  if (options.tls.IsOn()) return absl::InvalidArgumentError("A private server has no TLS. Pass --server too.");
  std::filesystem::path data_dir = location_.data_dir;
  if (data_dir.empty()) {
    ASSIGN_OR_RETURN(data_dir, DefaultDataDir());
  }
  const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("akin-server");
  ASSIGN_OR_RETURN(server_, client::PrivateServer::Attach(data_dir, program));
  // A private server that has died comes back only if another command starts it.
  options.retry_window = absl::Seconds(2);
  ASSIGN_OR_RETURN(client_, client::Client::Connect(server_->address(), options));
  return absl::OkStatus();
}

absl::StatusOr<v1::Dataset> Session::Upload(const std::vector<client::File>& files, client::UploadOptions options) {
  ProgressBar bar;
  options.request_id = client::NewRequestId();
  options.on_progress = [&](int64_t sent, int64_t total) {
    if (total == 0) return bar.Show(fmt::format("Uploading: {} MB", sent / 1'000'000));
    sent < total ? bar.Show("Uploading", static_cast<double>(sent) / total) : bar.Show("Reading the rows");
  };
  absl::StatusOr<v1::Dataset> dataset =
      datasets().Upload(std::vector<client::Input>(files.begin(), files.end()), options);
  if (!options.append_to.empty()) return dataset;
  if (dataset.ok()) {
    AddTemporary(dataset->name());
  } else if (stop_.stop_requested()) {  // The server may have finished all the same.
    const auto upload = client_->WithDeadline(absl::Now() + absl::Seconds(10)).datasets().GetUpload(options.request_id);
    if (upload.ok() && upload->has_dataset()) AddTemporary(upload->dataset().name());
  }
  return dataset;
}

std::vector<std::string> Session::LocationWords() const {
  std::vector<std::string> words;
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  add("--server", location_.address);
  add("--data-dir", location_.data_dir);
  if (location_.tls.enabled) words.emplace_back("--tls");
  add("--tls-ca", location_.tls.authority);
  add("--tls-cert", location_.tls.certificate);
  add("--tls-key", location_.tls.key);
  return words;
}

std::string Session::CommandLine(std::vector<std::string> words) const {
  words.insert(words.begin(), program_);
  std::ranges::move(LocationWords(), std::back_inserter(words));
  if (!location_.token_file.empty()) words.insert(words.end(), {"--token-file", location_.token_file});
  for (std::string& word : words) word = ShellWord(word);
  return fmt::format("{}", fmt::join(words, " "));
}

absl::Status Session::Delete(const std::string& name) const {
  if (name.starts_with("jobs/")) return client_->jobs().Delete(name);
  if (name.starts_with("campaigns/")) return client_->campaigns().Delete(name, /*force=*/true);
  return client_->datasets().Delete(name, /*force=*/true);
}

}  // namespace akin::cli
