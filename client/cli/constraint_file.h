#pragma once

#include "akin/v1/constraint.pb.h"
#include "client/cli/data_flags.h"

namespace akin::cli {

// Adds a file's pairs (left, right, verdict) or labelled rows (row, label) to `request`. Rows may be given by their
// ids in `dataset` instead: left_id and right_id, or the id column's own name. Pairs whose source is
// "ruling" go to `rulings`. The server parses the file.
absl::Status ReadConstraintFile(Session& session, const FileFlags& file, const std::string& label_column,
                                const std::string& dataset, v1::ImportConstraintsRequest& request,
                                v1::ImportConstraintsRequest& rulings);

}  // namespace akin::cli
