#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "client/cli/temporaries.h"
#include "client/client.h"
#include "client/private_server.h"

namespace akin::cli {

// Which server to use, and how to reach it.
struct ServerLocation {
  std::string address;
  std::string data_dir;
  std::string token_file;
  client::TlsOptions tls;
};

// The akin-server that lies beside this program.
std::filesystem::path ServerProgram();

// One command's use of a server. What it has stored for the moment is deleted with it or, if it is killed, by the next
// command on the same data directory.
class Session {
 public:
  // `stop` is requested by Ctrl-C. `program` is how the user called akin.
  Session(ServerLocation location, std::stop_token stop, std::string program)
      : location_(std::move(location)), stop_(std::move(stop)), program_(std::move(program)) {}
  ~Session();

  absl::Status Connect();

  client::Datasets datasets() const { return client_->WithStop(stop_).datasets(); }
  client::Jobs jobs() const { return client_->WithStop(stop_).jobs(); }
  client::Results results() const { return client_->WithStop(stop_).results(); }
  client::Campaigns campaigns() const { return client_->WithStop(stop_).campaigns(); }
  client::Tokens tokens() const { return client_->WithStop(stop_).tokens(); }
  client::Backups backups() const { return client_->WithStop(stop_).backups(); }
  // For a short call whose outcome must be known, even after Ctrl-C.
  const client::Client& uninterruptible() const { return *client_; }
  const std::stop_token& stop() const { return stop_; }
  const ServerLocation& location() const { return location_; }
  // Null with --server.
  const client::PrivateServer* private_server() const { return server_.get(); }

  // Uploads with a progress bar. A new dataset is temporary.
  absl::StatusOr<v1::Dataset> Upload(const std::vector<client::File>& files, client::UploadOptions options = {});
  absl::StatusOr<v1::Dataset> UploadParts(const std::vector<client::Input>& parts, client::UploadOptions options);
  // Waits for a job with a progress bar.
  absl::StatusOr<v1::Job> Watch(const std::string& job_name) const;

  // Marks a dataset, job or campaign for deletion.
  void AddTemporary(const std::string& name) { temporaries_.Add(name); }
  // Spares those of them that are marked.
  absl::Status Keep(const std::vector<std::string>& names);
  // Deletes a marked one now.
  absl::Status Discard(const std::string& name);

  // The flags that reach the same server, without the token.
  std::vector<std::string> LocationWords() const;
  // A shell command that runs akin with these words against the same server.
  std::string CommandLine(std::vector<std::string> words) const;

 private:
  // `force` takes along whatever uses a dataset.
  absl::Status Delete(const std::string& name, bool force) const;
  void DeleteAbandoned(const std::filesystem::path& place) const;

  ServerLocation location_;
  std::stop_token stop_;
  std::string program_;
  std::unique_ptr<client::PrivateServer> server_;
  std::optional<client::Client> client_;
  Temporaries temporaries_;
};

}  // namespace akin::cli
