#include "storage/backup.h"

#include <sys/mman.h>

#include <string>
#include <vector>

#include "storage/connection.h"

namespace akin {
namespace {

// Returns the names of the files that the copy refers to.
absl::StatusOr<std::vector<std::string>> CopyDatabase(const std::filesystem::path& from,
                                                      const std::filesystem::path& to) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Connection> original, Connection::Open(from));
  RETURN_IF_ERROR(original->Execute("VACUUM INTO ?", {to.native()}));
  ASSIGN_OR_RETURN(const std::unique_ptr<Connection> copy, Connection::Open(to));
  return copy->Query("SELECT name FROM files", {}, [](const SqlRow& row) { return row.Bytes(0); });
}

// Lets go of each piece once it is sent, so that a file may be larger than memory.
absl::Status SendInPieces(std::string_view path, const MappedFile& file, std::int64_t total_bytes, BackupSink sink) {
  constexpr size_t kPieceBytes = 1 << 20;
  std::string_view rest = file.bytes();
  do {
    const std::string_view piece = rest.substr(0, kPieceBytes);
    RETURN_IF_ERROR(sink(path, piece, total_bytes));
    madvise(const_cast<char*>(piece.data()), piece.size(), MADV_DONTNEED);
    rest.remove_prefix(piece.size());
  } while (!rest.empty());
  return absl::OkStatus();
}

}  // namespace

absl::Status CopyDataDirectory(const std::filesystem::path& directory, const FileStore& files, BackupSink sink) {
  // A file is removed only after its row, so from here on every file that the database names stays readable.
  const std::shared_ptr<void> deferral = files.DeferRemovals();
  ASSIGN_OR_RETURN(const std::unique_ptr<FileWriter> scratch, files.Create());
  ASSIGN_OR_RETURN(const std::vector<std::string> names, CopyDatabase(directory / "akin.db", scratch->path()));
  ASSIGN_OR_RETURN(const auto database, MappedFile::Open(scratch->path()));

  std::int64_t total_bytes = std::ssize(database->bytes());
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const auto file, files.Map(name, /*verify=*/false));
    total_bytes += std::ssize(file->bytes());
  }
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const auto file, files.Map(name));
    RETURN_IF_ERROR(SendInPieces("files/" + name, *file, total_bytes, sink));
  }
  return SendInPieces("akin.db", *database, total_bytes, sink);
}

}  // namespace akin
