#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/result.pb.h"
#include "server/common/messages.h"
#include "server/engine/core/matrix.h"

namespace akin {

// Writes rows as CSV or JSON Lines, a cell at a time, and sends them in chunks.
class ExportWriter {
 public:
  ExportWriter(v1::ExportFormat format, const std::vector<std::string>& columns, Sender<v1::ExportChunk> send);

  bool json() const { return json_; }

  void Integer(std::int64_t value);
  // NaN is a missing value. A float is written to four decimals, and a double in full.
  void Number(float value);
  void Number(double value);
  // A finite float, in full.
  void ExactNumber(float value);
  // Stays text, even in a spreadsheet.
  void Text(std::string_view text);
  void Missing();
  // For JSON Lines only: a cell that is JSON already.
  void Json(std::string_view json);

  absl::Status EndRow();
  // Writes so many rows in parallel, and finishes. `write_rows` gets a writer to itself, and writes rows from the start
  // of its range until that ends or the writer is full. It returns how many.
  using RowsWriter = absl::FunctionRef<absl::StatusOr<RowIndex>(RowRange, ExportWriter&)>;
  absl::Status WriteRows(RowIndex rows, RowsWriter write_rows);
  bool full() const;
  absl::Status Finish();

 private:
  void StartCell();

  bool json_;
  std::optional<Sender<v1::ExportChunk>> send_;  // Without one, it only gathers rows.
  std::vector<std::string> keys_;                // For JSON: what comes before each cell.
  size_t column_ = 0;
  std::string out_;
};

}  // namespace akin
