#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// Whatever was fitted, as named arrays that can be stored. The names are a storage format: keep them readable
// by later versions. Stored parameters are checksummed, so a loader may use at() on the names that it saved.
struct Parameters {
  std::string kind;  // Which loader reads them.
  std::map<std::string, double> scalars;
  std::map<std::string, Matrix> matrices;
  std::map<std::string, std::vector<std::string>> strings;
  std::vector<Parameters> parts;
};

}  // namespace akin
