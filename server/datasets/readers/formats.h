#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "server/datasets/readers/record_source.h"

namespace akin {

using OpenedSource = absl::StatusOr<std::unique_ptr<RecordSource>>;

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Opens a file in the format that its options give, or else that its first bytes and its name show.
OpenedSource OpenFile(const Input& input);

OpenedSource OpenCsv(const Input& input);
OpenedSource OpenTextLines(const Input& input);
OpenedSource OpenJsonLines(const Input& input);
OpenedSource OpenNpy(const Input& input);
OpenedSource OpenSvmlight(const Input& input);
OpenedSource OpenGlove(const Input& input);
// `layout` must lie within the input's bytes.
OpenedSource OpenMatrix(const Input& input, const MatrixLayout& layout);

}  // namespace akin
