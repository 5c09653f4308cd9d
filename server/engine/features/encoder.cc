#include "server/engine/features/encoder.h"

#include <fmt/format.h>

namespace akin {

void Encoder::AppendNames(std::span<const Column> inputs, std::vector<std::string>& names) const {
  for (const Column& input : inputs) {
    for (int part = 0; part < input.width; ++part) names.push_back(PartName(input, part));
  }
}

std::string Counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace akin
