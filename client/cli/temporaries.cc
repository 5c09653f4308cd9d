#include "client/cli/temporaries.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "client/connection.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

std::string NoteName(const std::string& name) { return absl::StrReplaceAll(name, {{"/", "."}}); }

}  // namespace

Temporaries::~Temporaries() {
  if (lock_.number() >= 0) rmdir(folder_.c_str());  // Only if it is empty.
}

std::vector<Temporaries> Temporaries::Abandoned(const std::filesystem::path& place) {
  std::vector<Temporaries> abandoned;
  std::error_code absent;
  for (const auto& folder : std::filesystem::directory_iterator(place, absent)) {
    Temporaries left;
    if (!left.LockFolder(folder).ok()) continue;
    for (const auto& note : std::filesystem::directory_iterator(folder, absent)) {
      left.names_.push_back(absl::StrReplaceAll(note.path().filename().string(), {{".", "/"}}));
    }
    std::ranges::partition(left.names_, [](const std::string& name) {
      return name.starts_with("jobs/") || name.starts_with("campaigns/");
    });
    abandoned.push_back(std::move(left));
  }
  return abandoned;
}

// A command does not fail for want of a note, which matters only if it is killed.
void Temporaries::Add(const std::string& name) {
  names_.push_back(name);
  if (lock_.number() < 0) {
    const std::filesystem::path folder = place_ / client::NewRequestId();
    if (place_.empty() || !client::MakePrivateDirectory(folder).ok() || !LockFolder(folder).ok()) return;
  }
  client::Descriptor::Open(folder_ / NoteName(name), O_WRONLY | O_CREAT).IgnoreError();
}

void Temporaries::Remove(const std::string& name) {
  if (std::erase(names_, name) > 0 && lock_.number() >= 0) unlinkat(lock_.number(), NoteName(name).c_str(), 0);
}

absl::Status Temporaries::Sync() const {
  if (lock_.number() < 0 || fsync(lock_.number()) == 0) return absl::OkStatus();
  return client::SystemError("write " + folder_.string());
}

absl::Status Temporaries::LockFolder(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(client::Descriptor lock, client::Descriptor::Open(folder, O_RDONLY | O_DIRECTORY));
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) return client::SystemError("lock " + folder.string());
  folder_ = folder;
  lock_ = std::move(lock);
  return absl::OkStatus();
}

}  // namespace akin::cli
