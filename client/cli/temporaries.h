#pragma once

#include <absl/status/status.h>

#include <filesystem>
#include <string>
#include <vector>

#include "client/descriptor.h"

namespace akin::cli {

// The names of what a command has stored for the moment. Given a place on disk, they outlast a command that is killed:
// each is an empty file, in a folder that the command holds locked.
class Temporaries {
 public:
  // Without a `place`, the names are only in memory.
  explicit Temporaries(std::filesystem::path place = {}) : place_(std::move(place)) {}
  Temporaries(Temporaries&&) = default;
  Temporaries& operator=(Temporaries&&) = default;
  // The names that are left stay on disk.
  ~Temporaries();

  // Takes over the names that ended commands have left in `place`, with jobs and campaigns before their datasets.
  static std::vector<Temporaries> Abandoned(const std::filesystem::path& place);

  std::vector<std::string> Names() const { return names_; }
  void Add(const std::string& name);
  void Remove(const std::string& name);
  // Makes sure that no removed name is back after a power loss, to have what was kept deleted.
  absl::Status Sync() const;

 private:
  absl::Status LockFolder(const std::filesystem::path& folder);

  std::filesystem::path place_;
  std::filesystem::path folder_;
  client::Descriptor lock_;  // Not open until there is a name on disk.
  std::vector<std::string> names_;
};

}  // namespace akin::cli
