#pragma once

#include <functional>
#include <optional>

#include "server/engine/core/parameters.h"

namespace akin {

// Where long work leaves its state, so that a later run of the same work can go on from there. By default, nowhere.
struct Checkpoints {
  // The last state that was saved, if it is still there.
  std::function<std::optional<Parameters>()> load = [] { return std::nullopt; };
  // May be null. A failure only costs a later run time, so none is reported.
  std::function<void(const Parameters&)> save;
};

}  // namespace akin
