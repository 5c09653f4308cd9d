#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/column_typing.h"
#include "server/datasets/readers/record_source.h"

namespace akin {

// The columns of each source, under names that are unique among all of them.
absl::StatusOr<std::vector<std::vector<ColumnDraft>>> NameColumns(std::span<const RecordSource* const> sources);

// Gives the columns the types and roles that the user chose.
absl::Status ApplyChoices(const v1::UploadHeader& header, std::span<std::vector<ColumnDraft>> parts);

// Once every column has a type: gives the rest their roles, and says which are shown.
absl::Status SettleRoles(const v1::UploadHeader& header, v1::Dataset& dataset);

absl::Status UnknownColumnError(std::string_view name, std::span<const std::string> names);

}  // namespace akin
