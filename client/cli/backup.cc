#include "client/cli/command.h"
#include "client/cli/terminal.h"

namespace akin::cli {
namespace {

struct BackupFlags {
  std::string directory;

  void Declare(const Command& command) { command.Text("DIR", "A new or empty directory", directory); }
};

absl::StatusOr<int64_t> SaveWithProgress(const std::string& directory, Session& session) {
  ProgressBar bar;
  return session.backups().Save(
      directory, [&](int64_t received, int64_t total) { bar.Show("Copying", static_cast<double>(received) / total); });
}

absl::Status RunBackup(const BackupFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const int64_t bytes, SaveWithProgress(flags.directory, session));
  Notice(fmt::format("Saved {:.1f} MB. To restore it, start akin-server with a copy of {} as its --data-dir.",
                     bytes / 1e6, flags.directory));
  return absl::OkStatus();
}

}  // namespace

void AddBackupCommand(const Command& akin) {
  akin.Add<BackupFlags>("backup", "Copy all that a running server stores, as it is at one moment", RunBackup);
}

}  // namespace akin::cli
