#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>
#include <vector>

#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/formats.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

// Indexes are kept as written: whether they count from 0 or from 1 cannot be told, and an empty column is harmless.
class SvmlightSource final : public LineSource {
 public:
  explicit SvmlightSource(const Input& input) : LineSource(input) {
    Outline& outline = mutable_outline();
    outline.columns = {TypedColumn("label", v1::COLUMN_TYPE_CATEGORY, 1, v1::COLUMN_ROLE_LABEL),
                       TypedColumn(kMatrixColumn, v1::COLUMN_TYPE_NUMBER, 0)};
    outline.columns[0].set_note("The first word of each line.");
    outline.columns[1].set_note("A sparse matrix.");
    outline.columns[1].set_sparse(true);
    outline.named = false;
    outline.typed = true;
  }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    std::vector<std::int32_t> indexes;
    std::vector<double> values;
    return ForEachLine(chunk, [&](std::string_view line, std::int64_t position) {
      line = line.substr(0, line.find('#'));
      std::string_view word = TakeWord(line);
      if (word.empty()) return absl::OkStatus();
      const std::string_view label =
          word.find(':') == std::string_view::npos ? std::exchange(word, TakeWord(line)) : "";
      if (word.starts_with("qid:")) word = TakeWord(line);
      indexes.clear();
      values.clear();
      for (; !word.empty(); word = TakeWord(line)) {
        std::uint64_t index = 0;
        const auto [colon, error] = std::from_chars(word.begin(), word.end(), index);
        std::string_view rest(colon, word.end());
        const bool indexed = error == std::errc() && TakePrefix(rest, ":");
        if (rest.starts_with('+')) rest.remove_prefix(1);
        const std::optional<PlainNumber> value = indexed ? ParsePlainNumber(rest) : std::nullopt;
        if (!value) return Invalid(position, fmt::format("{} is not INDEX:NUMBER. Fix the entry.", Quoted(word)));
        if (index >= kMaxWidth) {
          return PastLimit(position, fmt::format("index {} is past the limit of {} columns.", index, kMaxWidth));
        }
        indexes.push_back(static_cast<std::int32_t>(index));
        values.push_back(value->value);
      }
      return visit(std::array{Field::Text(label), Field::Sparse(indexes, values)}, position);
    });
  }
};

}  // namespace

OpenedSource OpenSvmlight(const Input& input) { return std::make_unique<SvmlightSource>(input); }

}  // namespace akin
