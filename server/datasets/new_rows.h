#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/stored_table.h"

namespace akin {

// Reads rows into memory under the schema of `like`, storing nothing. They need its features; its id and label are
// read if they are there, and all else is missing.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::Rows& rows);

// The same for the whole of a file, in any format that an upload takes.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::UploadPart& file,
                                                               std::string_view bytes);

}  // namespace akin
