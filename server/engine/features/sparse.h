#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "server/engine/core/points.h"

namespace akin {

void AppendRows(SparseView rows, SparseRows& out);
// Joins what `make` gives for each block of `rows` rows, in order. The blocks are made in parallel.
SparseRows JoinBlocks(RowIndex rows, absl::FunctionRef<SparseRows(RowRange)> make);
SparseRows GatherSparseRows(const Points& points, std::span<const RowIndex> rows);
// Points::Read by way of ReadSparse.
MatrixView ReadDensified(const Points& points, RowRange range, Matrix& scratch);

// `renumber` keeps the columns' order, and drops one by returning -1.
SparseRows RenumberColumns(SparseView rows, absl::FunctionRef<int(int)> renumber);
// Renumbers the columns that have entries from 0, and returns their old numbers.
std::vector<std::int32_t> DropUnusedColumns(SparseRows& rows);
SparseRows Transpose(SparseView rows, int columns);
// For each column, the number of rows in which it is not 0.
std::vector<RowIndex> RowsPerColumn(SparseView rows, int columns);

// sparse * dense, on the enclosing threads.
FloatMatrix SparseProduct(SparseView sparse, const FloatMatrix& dense);

}  // namespace akin
