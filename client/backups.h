#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <functional>

#include "client/connection.h"

namespace akin::client {

using BackupObserver = std::function<void(std::int64_t received_bytes, std::int64_t total_bytes)>;

// Copies of all that a server stores. They need an administrator.
class Backups {
 public:
  explicit Backups(Connection connection) : connection_(std::move(connection)) {}

  // Makes `directory`, which must be new or empty, a data directory with what the server held at one moment, and
  // returns its size in bytes. It is on disk, and private to the user, when this returns. A failure leaves nothing.
  absl::StatusOr<std::int64_t> Save(const std::filesystem::path& directory,
                                    const BackupObserver& on_progress = {}) const;

 private:
  Connection connection_;
};

}  // namespace akin::client
