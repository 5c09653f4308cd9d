#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/datasets/readers/record_source.h"

namespace akin {

// Where the line that holds `position` ends: at an LF, a CR or the end of `text`.
size_t LineEnd(std::string_view text, size_t position);
// Where the line after the one that ends at `line_end` starts.
size_t NextLine(std::string_view text, size_t line_end);

// Takes the next run of characters other than spaces and tabs.
std::string_view TakeWord(std::string_view& line);

// Records in UTF-8 text, whose positions are offsets in it.
class LineSource : public RecordSource {
 public:
  explicit LineSource(const Input& input);

  std::int64_t ChunkEnd(std::int64_t begin, std::int64_t target) const override;
  std::string Place(std::int64_t position) const override;

 protected:
  absl::Status CheckEncoding(Chunk chunk) const;
  absl::Status RecordTooLong(std::int64_t position) const;
  // Calls `visit` with each line that is not blank, trimmed, and its position.
  absl::Status ForEachLine(Chunk chunk, absl::FunctionRef<absl::Status(std::string_view, std::int64_t)> visit) const;
};

}  // namespace akin
