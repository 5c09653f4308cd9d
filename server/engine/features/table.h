#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

enum class ColumnType : std::uint8_t { kNumber, kCategory, kText, kDate, kEmbedding, kImageLink, kId };

struct Column {
  std::string name;
  ColumnType type = ColumnType::kNumber;
  // Values in each cell. A whole matrix is one column of numbers, or of embeddings.
  int width = 1;
  bool sparse = false;
  // Set only if no value is missing. It spares a pass over the column, and a check on each read.
  bool complete = false;
};

// Typed columns, before they become features. Safe to read from many threads.
class Table {
 public:
  virtual ~Table() = default;

  virtual RowIndex rows() const = 0;
  virtual std::span<const Column> columns() const = 0;

  // Fills `out` (range.count x width) from a dense column of numbers, dates (seconds since 1970) or embeddings.
  // A missing value is NaN; none is infinite.
  virtual void ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const = 0;
  // The same values with no copy, where they are held as contiguous floats.
  virtual std::optional<FloatMatrixView> ViewFloats(int /*column*/, RowRange /*range*/) const { return std::nullopt; }
  // The cells of a sparse column.
  virtual SparseRows ReadSparse(int column, RowRange range) const = 0;
  // The cells of a column of any other type, as UTF-8. A missing value is empty.
  virtual std::vector<std::string> ReadStrings(int column, RowRange range) const = 0;
};

}  // namespace akin
