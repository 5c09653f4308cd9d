// upload_benchmark ADDRESS FILE: prints the seconds from the start of an upload to its commit, and the bytes stored.

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <string>

#include "client/client.h"
#include "proto/status/macros.h"

namespace {

absl::Status TimeUpload(const std::string& address, const std::string& file) {
  ASSIGN_OR_RETURN(const akin::client::Client client, akin::client::Client::Connect(address));
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(const akin::v1::Dataset dataset, client.datasets().Upload(akin::client::File{file}));
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", seconds.count(), dataset.size_bytes());
  return client.datasets().Delete(dataset.name());
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? TimeUpload(argv[1], argv[2]) : absl::InvalidArgumentError("Give ADDRESS FILE.");
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
