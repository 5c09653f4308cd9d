#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/column_builder.h"
#include "server/datasets/columns/column_profile.h"
#include "server/datasets/columns/column_typing.h"
#include "server/datasets/columns/segment.h"
#include "server/datasets/readers/record_source.h"

namespace akin {

// Where one of a dataset's columns finds its cell in a record.
struct Binding {
  enum class Kind : std::uint8_t {
    kField,   // The whole of one field.
    kSlice,   // Some of one field's numbers, from `offset` on.
    kSpread,  // One number from each field.
  };

  int index = 0;  // In the dataset.
  const v1::Column* column = nullptr;
  Kind kind = Kind::kField;
  int field = 0;
  int offset = 0;
};

// What was found on reading a source, for each binding.
struct CellCounts {
  RowIndex rows = 0;
  std::vector<std::int64_t> missing;
  std::vector<int> widths;
  RowIndex empty_rows = 0;  // Left out, and not among `rows`.
};

// Profiles the given chunk, or else all records.
absl::StatusOr<std::vector<ColumnProfile>> ProfileColumns(const RecordSource& source,
                                                          std::span<const ColumnDraft> drafts,
                                                          const MissingSpellings& missing,
                                                          std::optional<Chunk> chunk = std::nullopt);

// Reads every record, and writes a segment of the bound columns to `sink`.
absl::StatusOr<CellCounts> WriteSegment(const RecordSource& source, std::span<const Binding> bindings,
                                        const CellRules& rules, const ByteSink& sink);

// Whether the input is a matrix that can be stored as it lies.
bool CanIndexInPlace(const RecordSource& source, std::span<const Binding> bindings, const CellRules& rules);

// Checks such a matrix, and writes to `sink` what makes a segment of the input's bytes when it follows them.
absl::StatusOr<CellCounts> IndexInPlace(const RecordSource& source, const Binding& binding, const ByteSink& sink);

}  // namespace akin
