#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/stored_table.h"
#include "server/engine/core/run.h"

namespace akin {

// Reads rows into memory under the schema of `like`, storing nothing. They need its features; its id and label are
// read if they are there, and all else is missing.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::Rows& rows);

// The whole of a file, in any format that an upload takes.
struct NewFile {
  v1::UploadPart part;
  std::string_view bytes;
  // Keeps them alive, aligned to 8. With it, a matrix is read where it lies.
  std::shared_ptr<const void> owner;
};

// The same for files that are joined side by side.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewFiles(const StoredTable& like,
                                                                const std::vector<NewFile>& files, const Run& run = {});

}  // namespace akin
