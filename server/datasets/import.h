#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/read_cells.h"
#include "server/datasets/received_part.h"
#include "server/datasets/stored_table.h"
#include "storage/files.h"

namespace akin {

// An upload's rows, ready to commit.
struct ImportedRows {
  // Their columns and notes, with counts of these rows alone.
  v1::Dataset description;
  // One of each for each part. The sources read the parts, which must outlive them.
  std::vector<std::unique_ptr<FileWriter>> segments;
  std::vector<std::unique_ptr<RecordSource>> sources;
};

// Reads an upload's parts into segments: under `schema` if there is one, and otherwise finding the columns' types.
absl::StatusOr<ImportedRows> ImportRows(const v1::UploadHeader& header, std::span<ReceivedPart> parts,
                                        const v1::Dataset* schema, const FileStore& files, const Run& run);

// Returns INVALID_ARGUMENT, naming the id and its line, if appending `rows` to `stored` would repeat an id.
absl::Status CheckIdsAreNew(const StoredTable& stored, const ImportedRows& rows);

}  // namespace akin
