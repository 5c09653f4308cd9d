#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/columns/cells.h"
#include "server/datasets/columns/numbers.h"

namespace akin {

// One column's cells in a batch that is being filled. Each row adds one spelling.
struct CellBuffer {
  // Adds a row's spelling, and the text that kVerbatim and kMissing keep.
  void EndRow(Spelling spelling, std::string_view text);
  // The same for a row whose text has been appended to `texts`.
  void EndRow(Spelling spelling);

  // Appends the cells to `bytes`, as compactly as keeps every value exact.
  Placement Pack(int width, std::string& bytes) const;

  std::vector<double> numbers;
  SparseRows sparse;
  std::vector<Spelling> spellings;
  std::string texts;
  std::vector<std::uint32_t> text_ends;  // Only up to the last row that has text.
};

}  // namespace akin
