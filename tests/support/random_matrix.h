#pragma once

#include <cstdint>

#include "server/engine/core/matrix.h"
#include "server/engine/core/random.h"

namespace akin {

// Independent standard normal values.
inline Matrix NormalMatrix(RowIndex rows, RowIndex columns, std::uint64_t seed) {
  Random random(seed);
  Matrix values(rows, columns);
  for (RowIndex i = 0; i < values.size(); ++i) values.data()[i] = random.Normal();
  return values;
}

}  // namespace akin
