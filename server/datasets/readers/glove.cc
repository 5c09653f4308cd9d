#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/formats.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

int CountWords(std::string_view line) {
  int count = 0;
  while (count <= kMaxWidth && !TakeWord(line).empty()) ++count;
  return count;
}

class GloveSource final : public LineSource {
 public:
  using LineSource::LineSource;

  absl::Status Open() {
    Outline& outline = mutable_outline();
    const std::string_view text = input().bytes.substr(0, outline.records.begin + kMaxRecordBytes);
    const auto line_at = [&](size_t start) { return text.substr(start, LineEnd(text, start) - start); };
    std::string_view first = line_at(outline.records.begin);
    if (CountWords(first) == 2 && first.find_first_not_of("0123456789 ") == std::string_view::npos) {
      // word2vec and fastText start with the numbers of words and dimensions.
      outline.records.begin = static_cast<std::int64_t>(NextLine(text, outline.records.begin + first.size()));
      first = line_at(outline.records.begin);
    }
    width_ = CountWords(first) - 1;
    if (width_ < 1 || width_ >= kMaxWidth)
      return Invalid(outline.records.begin, "a word and its numbers are expected.");
    outline.columns = {TypedColumn("word", v1::COLUMN_TYPE_ID, 1, v1::COLUMN_ROLE_ID),
                       TypedColumn("vector", v1::COLUMN_TYPE_EMBEDDING, width_)};
    outline.columns[0].set_note("The first word of each line.");
    outline.columns[1].set_note(fmt::format("Vectors of {} numbers.", width_));
    outline.named = false;
    outline.typed = true;
    return absl::OkStatus();
  }

  // From the right, since a few of GloVe's own words hold spaces.
  absl::Status Read(Chunk chunk, Visitor visit) const override {
    std::vector<double> values(width_);
    return ForEachLine(chunk, [&](std::string_view line, std::int64_t position) {
      for (int i = width_ - 1; i >= 0; --i) {
        const std::optional<PlainNumber> value = TakeLastNumber(line);
        if (!value) return Invalid(position, fmt::format("a word and {} numbers are expected. Fix the line.", width_));
        values[i] = value->value;
      }
      if (std::string_view word = line; TakeLastNumber(word)) {
        return Invalid(position, fmt::format("there are more than the {} numbers of the first line.", width_));
      }
      return visit(std::array{Field::Text(line), Field::Vector(values)}, position);
    });
  }

 private:
  static std::optional<PlainNumber> TakeLastNumber(std::string_view& line) {
    const auto blank = [](char c) { return c == ' ' || c == '\t'; };
    const auto space = std::find_if(line.rbegin(), line.rend(), blank);
    const std::string_view word(space.base(), line.end());
    line = {line.begin(), std::find_if_not(space, line.rend(), blank).base()};
    return line.empty() ? std::nullopt : ParsePlainNumber(word);
  }

  int width_ = 0;
};

}  // namespace

OpenedSource OpenGlove(const Input& input) {
  auto source = std::make_unique<GloveSource>(input);
  RETURN_IF_ERROR(source->Open());
  return source;
}

}  // namespace akin
