#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "storage/files.h"

namespace akin {

// Takes the next bytes of the file at `path` in the copy. `total_bytes` is the size of all files together.
using BackupSink =
    absl::FunctionRef<absl::Status(std::string_view path, std::string_view bytes, std::int64_t total_bytes)>;

// Passes `sink` the data directory as it is at one moment, the database last, and makes no reader or writer wait.
// Meanwhile the directory holds a second copy of the database, and deletions free no space.
absl::Status CopyDataDirectory(const std::filesystem::path& directory, const FileStore& files, BackupSink sink);

}  // namespace akin
