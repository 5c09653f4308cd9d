#include "client/cli/session.h"

#include <absl/strings/ascii.h>

#include <cstdlib>

#include "client/cli/terminal.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

constexpr std::string_view kUploads = "uploads/";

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

std::filesystem::path ServerProgram() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("akin-server");
}

Session::~Session() {
  for (const std::string& name : temporaries_.Names()) {
    absl::Status status = Discard(name);
    if (absl::IsUnavailable(status) && server_ && server_->EnsureRunning().ok()) status = Discard(name);
    if (!status.ok()) Notice(fmt::format("akin: {} is still stored: {}", name, std::string(status.message())));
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
  ASSIGN_OR_RETURN(server_, client::PrivateServer::Attach(data_dir, ServerProgram()));
  // A private server that has died comes back only if another command starts it.
  options.retry_window = absl::Seconds(2);
  ASSIGN_OR_RETURN(client_, client::Client::Connect(server_->address(), options));
  const std::filesystem::path place = data_dir / "temporaries";
  DeleteAbandoned(place);
  temporaries_ = Temporaries(place);
  return absl::OkStatus();
}

absl::StatusOr<v1::Dataset> Session::Upload(const std::vector<client::File>& files, client::UploadOptions options) {
  return UploadParts({files.begin(), files.end()}, std::move(options));
}

absl::StatusOr<v1::Dataset> Session::UploadParts(const std::vector<client::Input>& parts,
                                                 client::UploadOptions options) {
  ProgressBar bar;
  options.request_id = client::NewRequestId();
  options.on_progress = [&](int64_t sent, int64_t total) {
    if (total == 0) return bar.Show(fmt::format("Uploading: {} MB", sent / 1'000'000));
    sent < total ? bar.Show("Uploading", static_cast<double>(sent) / total) : bar.Show("Reading the rows");
  };
  if (!options.append_to.empty()) return datasets().Upload(parts, options);
  // The server may finish an upload that this command does not see the end of.
  const std::string upload = std::string(kUploads) + options.request_id;
  temporaries_.Add(upload);
  absl::StatusOr<v1::Dataset> dataset = datasets().Upload(parts, options);
  if (dataset.ok()) temporaries_.Add(dataset->name());
  if (dataset.ok() || !stop_.stop_requested()) temporaries_.Remove(upload);
  return dataset;
}

absl::Status Session::Keep(const std::vector<std::string>& names) {
  for (const std::string& name : names) temporaries_.Remove(name);
  return temporaries_.Sync();
}

absl::Status Session::Discard(const std::string& name) {
  const absl::Status status = Delete(name, /*force=*/true);
  if (!absl::IsNotFound(status)) RETURN_IF_ERROR(status);
  temporaries_.Remove(name);
  return absl::OkStatus();
}

absl::StatusOr<v1::Job> Session::Watch(const std::string& job_name) const {
  ProgressBar bar;
  return jobs().Wait(job_name, [&](const v1::Job& job) {
    if (job.state() == v1::Job::STATE_QUEUED) bar.Show("Waiting for its turn");
    if (!job.progress().stage().empty()) bar.Show(job.progress().stage(), job.progress().fraction());
  });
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

absl::Status Session::Delete(const std::string& name, bool force) const {
  if (name.starts_with("jobs/")) return client_->jobs().Delete(name);
  if (name.starts_with("campaigns/")) return client_->campaigns().Delete(name, /*force=*/true);
  if (!name.starts_with(kUploads)) return client_->datasets().Delete(name, force);
  const client::Client briefly = client_->WithDeadline(absl::Now() + absl::Seconds(10));
  ASSIGN_OR_RETURN(const v1::Upload upload, briefly.datasets().GetUpload(name.substr(kUploads.size())));
  return upload.has_dataset() ? Delete(upload.dataset().name(), force) : absl::OkStatus();
}

void Session::DeleteAbandoned(const std::filesystem::path& place) const {
  for (Temporaries& abandoned : Temporaries::Abandoned(place)) {
    for (const std::string& name : abandoned.Names()) {
      // A dataset that has been put to another use meanwhile stays.
      const absl::Status status = Delete(name, /*force=*/false);
      if (status.ok() || absl::IsNotFound(status) || absl::IsFailedPrecondition(status)) abandoned.Remove(name);
    }
  }
}

}  // namespace akin::cli
