#include <fmt/core.h>

#include <array>

#include "proto/status/macros.h"
#include "server/datasets/readers/csv_layout.h"
#include "server/datasets/readers/formats.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

class TextLinesSource final : public LineSource {
 public:
  explicit TextLinesSource(const Input& input) : LineSource(input) {
    Outline& outline = mutable_outline();
    outline.columns.emplace_back().set_name(std::string(kTextColumn));
    outline.named = false;
    outline.notes.push_back(fmt::format("{}: each line is one text. For a table, pass --delimiter.", input.name));
  }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    const std::string_view text = input().bytes.substr(0, chunk.end);
    std::int64_t next = chunk.begin;
    const auto pass_line = [&] { next = static_cast<std::int64_t>(NextLine(text, LineEnd(text, next))); };
    // They are counted, so that a note can say why rows and lines differ in number.
    const auto pass_blank_lines = [&](std::int64_t until) -> absl::Status {
      for (; next < until; pass_line()) RETURN_IF_ERROR(visit({}, next));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ForEachLine(chunk, [&](std::string_view line, std::int64_t position) {
      RETURN_IF_ERROR(pass_blank_lines(position));
      pass_line();
      return visit(std::array{Field::Text(line)}, position);
    }));
    return pass_blank_lines(chunk.end);
  }
};

}  // namespace

OpenedSource OpenTextLines(const Input& input) { return std::make_unique<TextLinesSource>(input); }

}  // namespace akin
