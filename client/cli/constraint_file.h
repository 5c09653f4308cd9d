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

// The option `constraints` of a job on `dataset`, for a campaign, a dataset or a file of pairs. A job reads no ids,
// so pairs that have them are stored again by row number, as a temporary dataset.
absl::StatusOr<std::string> ResolveConstraints(Session& session, const std::string& source, const std::string& dataset);

}  // namespace akin::cli
