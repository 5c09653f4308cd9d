#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

#include "server/datasets/columns/segment.h"
#include "server/datasets/readers/record_source.h"

namespace akin {

bool IsGzip(std::string_view bytes);

// Writes the input's next form to a sink.
using Decoder = absl::FunctionRef<absl::Status(const ByteSink&)>;

// Decompresses gzip, to at most `max_bytes`, then converts from the encoding that the options or a byte-order mark
// name. For each step that is needed, `replace` runs the decoder and points the input at what it wrote.
absl::Status Decode(const Input& input, std::int64_t max_bytes, absl::FunctionRef<absl::Status(Decoder)> replace);

}  // namespace akin
