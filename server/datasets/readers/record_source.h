#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/field.h"
#include "server/datasets/columns/scalars.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"

namespace akin {

// Decompressed bytes, in UTF-8 if they are text, and how to read them.
struct Input {
  std::string name;  // Fit for a message.
  std::string_view bytes;
  v1::FileOptions options;
  // The dataset whose columns the input is expected to have, if any.
  const v1::Dataset* schema = nullptr;
  // Told of bytes that have been read, so that a mapping can let go of them. May be empty.
  std::function<void(std::string_view)> release;
  Run run;
};

// Whole records, as a range of the input's bytes.
struct Chunk {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// A matrix among an input's bytes.
struct MatrixLayout {
  std::int64_t offset = 0;
  RowIndex rows = 0;
  int width = 0;
  Scalar scalar = Scalar::kFloat64;
  bool column_major = false;
  bool swapped = false;  // In the other byte order than this machine's.
};

// What a reader learns on opening its input.
struct Outline {
  // Names as the input has them. Where the format fixes types, widths and roles, those too.
  std::vector<v1::Column> columns;
  bool named = true;   // Whether the names are the user's.
  bool typed = false;  // Whether the format fixes every type.
  Chunk records;
  char delimiter = ',';
  std::vector<std::string> notes;
  std::optional<MatrixLayout> matrix;
};

// The records of one input, in any format. Safe to read from many threads.
class RecordSource {
 public:
  // Takes a field for each column, or none for an empty row, and a position for Place.
  using Visitor = absl::FunctionRef<absl::Status(std::span<const Field>, std::int64_t)>;

  // `input` must outlive the source.
  explicit RecordSource(const Input& input) : input_(input) {}
  virtual ~RecordSource() = default;

  const Input& input() const { return input_; }
  const Outline& outline() const { return outline_; }

  // The end of the first record that reaches `target`, given that one starts at `begin`.
  virtual std::int64_t ChunkEnd(std::int64_t begin, std::int64_t target) const = 0;
  virtual absl::Status Read(Chunk chunk, Visitor visit) const = 0;
  // Such as "sales.csv line 12".
  virtual std::string Place(std::int64_t position) const = 0;

  absl::Status Invalid(std::int64_t position, std::string_view problem) const;
  absl::Status PastLimit(std::int64_t position, std::string_view problem) const;

  Chunk ChunkAt(std::int64_t begin) const;

  // Calls `work` on every chunk, on any thread, and then what it returns, one at a time and in the chunks' order.
  // Only a few chunks are under way at once. Returns the first error in that order.
  using InOrder = std::function<absl::Status()>;
  absl::Status Scan(absl::FunctionRef<absl::StatusOr<InOrder>(Chunk)> work) const;

 protected:
  Outline& mutable_outline() { return outline_; }

 private:
  const Input& input_;
  Outline outline_;
};

// A column whose format fixes its type.
v1::Column TypedColumn(std::string_view name, v1::ColumnType type, int width,
                       v1::ColumnRole role = v1::COLUMN_ROLE_UNSPECIFIED);

// The name of a matrix's only column.
inline constexpr std::string_view kMatrixColumn = "values";

absl::Status CheckFileOptions(const v1::FileOptions& options);

// What messages call a part: its file's name, or else `otherwise`.
std::string NameOfPart(const v1::UploadPart& part, std::string_view otherwise);

absl::Status NoRowsError(const Input& input);

}  // namespace akin
