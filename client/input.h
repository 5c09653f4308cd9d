#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <variant>

#include "akin/v1/dataset.pb.h"

namespace akin::client {

// The size that the messages of an upload aim for.
inline constexpr int64_t kBatchBytes = 1 << 20;

// A file in any format that the server reads. It may be a pipe; "-" is standard input.
struct File {
  std::filesystem::path path;
  v1::FileOptions options;
};

// Typed rows, made a batch at a time: fills `batch` with about kBatchBytes of the rows from number `first` on, and
// returns how many, or 0 at the end. After a failed connection it is asked for the same rows again.
using RowBatches = std::function<int64_t(int64_t first, v1::Rows& batch)>;

// Rows to upload or to place in clusters. See matrices.h for Eigen's types.
using Input = std::variant<File, RowBatches>;

// The `records` of `rows`, any number of them, under its `column_names`.
Input FromRecords(v1::Rows rows);

}  // namespace akin::client
