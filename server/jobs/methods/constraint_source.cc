#include "server/jobs/methods/constraint_source.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <cmath>
#include <string>

#include "proto/status/macros.h"

namespace akin {
namespace {

// Reads cells as they were written, whatever type or role the upload gave their columns.
class PairReader {
 public:
  PairReader(const StoredTable& table, RowIndex data_rows)
      : table_(table),
        data_rows_(data_rows),
        left_(ColumnNamed("left")),
        right_(ColumnNamed("right")),
        verdict_(ColumnNamed("verdict")),
        status_(ColumnNamed("status")),
        source_(ColumnNamed("source")),
        label_(ColumnNamed("label")) {}

  absl::StatusOr<std::vector<Answer>> ReadAll() const {
    if (left_ < 0 || right_ < 0 || verdict_ < 0) {
      return absl::InvalidArgumentError(
          fmt::format(R"(The constraints have no column "{}". They need a header with left, right and verdict.)",
                      left_ < 0 ? "left" : (right_ < 0 ? "right" : "verdict")));
    }
    std::vector<Answer> answers;
    for (RowIndex pair = 0; pair < table_.rows(); ++pair) {
      if (Withdrawn(pair) || NamesCluster(pair)) continue;
      Answer& answer = answers.emplace_back(Answer{.ruling = Word(source_, pair) == "ruling"});
      ASSIGN_OR_RETURN(answer.left, ReadRow(left_, pair));
      ASSIGN_OR_RETURN(answer.right, ReadRow(right_, pair));
      ASSIGN_OR_RETURN(answer.verdict, ReadVerdict(pair));
      if (answer.left == answer.right) return BadCell(right_, pair, "is also the left row. A pair needs two rows.");
    }
    return answers;
  }

 private:
  int ColumnNamed(std::string_view name) const {
    for (int column = 0; column < std::ssize(table_.columns()); ++column) {
      if (absl::AsciiStrToLower(table_.columns()[column].name) == name) return column;
    }
    return -1;
  }

  // Empty if there is no such column.
  std::string Word(int column, RowIndex pair) const {
    constexpr std::size_t kLongestCell = 64;
    std::string cell;
    if (column >= 0) table_.AppendOriginal(column, pair, cell, kLongestCell);
    return absl::AsciiStrToLower(absl::StripAsciiWhitespace(cell));
  }

  // An export with history also lists the answers that no longer hold.
  bool Withdrawn(RowIndex pair) const {
    const std::string status = Word(status_, pair);
    return status == "replaced" || status == "overruled" || Word(verdict_, pair) == "retracted";
  }

  // An export ends with the names of the campaign's clusters.
  bool NamesCluster(RowIndex line) const { return Word(right_, line).empty() && !Word(label_, line).empty(); }

  absl::Status BadCell(int column, RowIndex pair, std::string_view complaint) const {
    return absl::InvalidArgumentError(fmt::format(R"(Constraint {} of {}, column "{}": "{:.40}" {})", pair + 1,
                                                  table_.rows(), table_.columns()[column].name, Word(column, pair),
                                                  complaint));
  }

  absl::StatusOr<RowIndex> ReadRow(int column, RowIndex pair) const {
    double row = 0;  // Data frames write 12 as 12.0.
    if (absl::SimpleAtod(Word(column, pair), &row) && row >= 0 && row < static_cast<double>(data_rows_) &&
        row == std::floor(row)) {
      return static_cast<RowIndex>(row);
    }
    return BadCell(column, pair, fmt::format("is not a row number. The data's rows run from 0 to {}.", data_rows_ - 1));
  }

  absl::StatusOr<Verdict> ReadVerdict(RowIndex pair) const {
    const std::string word = Word(verdict_, pair);
    if (word == "same") return Verdict::kSame;
    if (word == "different") return Verdict::kDifferent;
    if (word == "skip") return Verdict::kSkip;
    return BadCell(verdict_, pair, "is not a verdict. Write same, different or skip.");
  }

  const StoredTable& table_;
  RowIndex data_rows_;
  int left_;
  int right_;
  int verdict_;
  int status_;
  int source_;
  int label_;
};

}  // namespace

absl::StatusOr<std::vector<Answer>> ReadConstraints(const MethodInput& input, std::string_view source) {
  if (source.starts_with("campaigns/")) return input.campaign_answers(source, input.data.table->dataset().name());
  if (!source.starts_with("datasets/")) {
    return absl::InvalidArgumentError(
        R"(This method needs constraints. Pass --constraints FILE, or set the option to "campaigns/ID" or "datasets/ID".)");
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table, input.datasets.Open(source));
  return PairReader(*table, input.points().rows()).ReadAll();
}

}  // namespace akin
