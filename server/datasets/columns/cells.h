#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/datasets/columns/scalars.h"
#include "server/engine/core/matrix.h"

namespace akin {

// Where one column's cells lie in a batch of rows, as offsets into a segment. A storage format.
struct Placement {
  static constexpr std::int64_t kAbsent = -1;

  // Dense: rows x width scalars. Sparse: rows + 1 int64 starts, then the int32 columns, then the float values.
  std::int64_t values = kAbsent;
  // A Spelling for each row. Absent if all have `spelling`.
  std::int64_t spellings = kAbsent;
  // The uint32 end of each row's text, then the texts. A number has one only if no Spelling describes it.
  std::int64_t texts = kAbsent;
  std::int32_t width = 1;
  Scalar scalar = Scalar::kFloat64;
  std::uint8_t decimals = 0;  // The scalars are the values times ten to this power.
  std::uint8_t spelling = 0;
  std::uint8_t sparse = 0;
};
static_assert(sizeof(Placement) == 32);

// A view of one column's cells in a batch of rows.
class Cells {
 public:
  // Missing cells.
  Cells() = default;
  Cells(const char* segment, const Placement* placement, RowIndex rows)
      : segment_(segment), placement_(placement), rows_(rows) {}

  bool present() const { return placement_ != nullptr; }
  RowIndex rows() const { return rows_; }

  // The rest need present().

  const Placement& placement() const { return *placement_; }
  const char* segment() const { return segment_; }
  // Writes range.count x width values, row by row.
  void ReadNumbers(RowRange range, double* out) const;
  // Null unless the values are held as floats.
  const float* Floats(RowIndex row) const;
  SparseView Sparse() const;
  // Appends the cell as it was written, stopping soon after `max_bytes`. Returns false if its value is missing.
  bool AppendOriginal(RowIndex row, size_t max_bytes, std::string& out) const;

 private:
  std::string_view Text(RowIndex row) const;
  bool AppendVector(RowIndex row, size_t max_bytes, std::string& out) const;

  const char* segment_ = nullptr;
  const Placement* placement_ = nullptr;
  RowIndex rows_ = 0;
};

}  // namespace akin
