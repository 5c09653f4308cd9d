#pragma once

#include <span>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/random.h"

namespace akin {

// A random forest that is grown only to tell which of its rows share leaves. Each tree takes a bootstrap sample,
// splits it by Gini impurity on the best of sqrt(columns) random columns, and stops at leaves of one label.
class Forest {
 public:
  Forest(const FloatMatrix& rows, const Labels& labels, int trees, Random random);

  // All rows in the leaf of `row`, which is among them.
  std::span<const int> LeafMates(int tree, int row) const {
    const RowRange leaf = trees_[tree].leaves[row];
    return std::span(trees_[tree].rows).subspan(leaf.first, leaf.count);
  }

  struct Tree {
    std::vector<int> rows;         // Leaf by leaf.
    std::vector<RowRange> leaves;  // For each row, a part of `rows`.
  };

 private:
  std::vector<Tree> trees_;
};

}  // namespace akin
