#include <mutex>

#include "akin/v1/backup.grpc.pb.h"
#include "server/api/serve.h"
#include "server/api/services.h"
#include "server/common/messages.h"
#include "storage/backup.h"

namespace akin {
namespace {

class BackupService final : public v1::BackupService::Service {
 public:
  BackupService(Gate& gate, std::filesystem::path directory, const FileStore& files)
      : gate_(gate), directory_(std::move(directory)), files_(files) {}

  grpc::Status StreamBackup(grpc::ServerContext* context, const v1::StreamBackupRequest* request,
                            grpc::ServerWriter<v1::BackupChunk>* writer) override {
    return Serve(gate_, context, request, writer,
                 [&](const Call&, Sender<v1::BackupChunk> send) { return Copy(send); });
  }

 private:
  absl::Status Copy(Sender<v1::BackupChunk> send) {
    // The wait lets a caller start again whose first try the server is just giving up.
    const std::unique_lock turn(mutex_, std::chrono::system_clock::now() + std::chrono::seconds(1));
    if (!turn) return absl::ResourceExhaustedError("Another backup is under way. Try again once it has ended.");
    v1::BackupChunk chunk;
    return CopyDataDirectory(directory_, files_,
                             [&](std::string_view path, std::string_view bytes, std::int64_t total) {
                               chunk.mutable_path()->assign(path);
                               chunk.mutable_data()->assign(bytes);
                               chunk.set_total_bytes(total);
                               return send(chunk);
                             });
  }

  Gate& gate_;
  const std::filesystem::path directory_;
  const FileStore& files_;
  std::timed_mutex mutex_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeBackupService(Gate& gate, const std::filesystem::path& directory,
                                                 const FileStore& files) {
  return std::make_unique<BackupService>(gate, directory, files);
}

}  // namespace akin
