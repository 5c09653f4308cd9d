#include "server/datasets/schema_match.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/column_choices.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

using Bindings = std::vector<Binding>;

template <typename Predicate>
Bindings InOrder(const v1::Dataset& dataset, const Predicate& wanted) {
  Bindings bindings;
  for (int i = 0; i < dataset.columns_size(); ++i) {
    if (wanted(dataset.columns(i))) bindings.push_back({i, &dataset.columns(i), {}, static_cast<int>(bindings.size())});
  }
  return bindings;
}

Bindings WithRole(const v1::Dataset& dataset, v1::ColumnRole role) {
  return InOrder(dataset, [role](const v1::Column& column) { return column.role() == role; });
}

Bindings ByName(const v1::Dataset& dataset, std::span<const ColumnDraft> drafts) {
  absl::flat_hash_map<std::string_view, int> indexes(dataset.columns_size());
  for (int i = 0; i < dataset.columns_size(); ++i) indexes[dataset.columns(i).name()] = i;
  Bindings bindings;
  for (int field = 0; field < std::ssize(drafts); ++field) {
    const auto found = indexes.find(drafts[field].column.name());
    if (found != indexes.end()) bindings.push_back({found->second, &dataset.columns(found->second), {}, field});
  }
  return bindings;
}

// A matrix, perhaps after a label or a word, holds all the features.
absl::StatusOr<Bindings> BindMatrix(const v1::Dataset& dataset, const RecordSource& source) {
  const std::vector<v1::Column>& columns = source.outline().columns;
  const v1::Column& matrix = columns.back();
  Bindings bindings = WithRole(dataset, v1::COLUMN_ROLE_FEATURE);
  std::int64_t width = 0;
  for (Binding& binding : bindings) {
    if (HoldsStrings(binding.column->type()) || (matrix.sparse() && bindings.size() > 1)) {
      return absl::InvalidArgumentError(
          fmt::format("{} is a matrix, but {} has the column {}. Give rows with its columns.", source.input().name,
                      dataset.name(), Quoted(binding.column->name())));
    }
    binding.kind = bindings.size() == 1 ? Binding::Kind::kField : Binding::Kind::kSlice;
    binding.field = static_cast<int>(columns.size()) - 1;
    binding.offset = static_cast<int>(width);
    width += binding.column->width();
  }
  if (bindings.empty() || (!matrix.sparse() && matrix.width() != width)) {
    return absl::InvalidArgumentError(fmt::format("{} has {} columns, but {} has {} features.", source.input().name,
                                                  matrix.width(), dataset.name(), width));
  }
  if (columns.size() > 1) std::ranges::copy(WithRole(dataset, columns.front().role()), std::back_inserter(bindings));
  return bindings;
}

// Empty if the number of fields fits no list of the dataset's columns.
Bindings ByOrder(const v1::Dataset& dataset, size_t fields) {
  Bindings features = WithRole(dataset, v1::COLUMN_ROLE_FEATURE);
  if (features.size() == fields) return features;
  for (const v1::ColumnRole left_out : {v1::COLUMN_ROLE_UNSPECIFIED, v1::COLUMN_ROLE_LABEL}) {
    Bindings bindings = InOrder(dataset, [&](const v1::Column& column) { return column.role() != left_out; });
    if (bindings.size() == fields) return bindings;
  }
  return {};
}

absl::StatusOr<Bindings> BindAlone(const v1::Dataset& dataset, const RecordSource& source) {
  const Outline& outline = source.outline();
  if (outline.typed) return BindMatrix(dataset, source);
  const size_t fields = outline.columns.size();
  Bindings bindings;
  const auto same_name = [](const v1::Column& a, const v1::Column& b) { return a.name() == b.name(); };
  if (outline.named && std::ranges::equal(outline.columns, dataset.columns(), same_name)) {
    return InOrder(dataset, [](const v1::Column&) { return true; });
  }
  if (outline.named) {
    ASSIGN_OR_RETURN(const auto drafts, NameColumns(std::array{&source}));
    bindings = ByName(dataset, drafts.front());
  } else {
    bindings = ByOrder(dataset, fields);
  }
  if (!bindings.empty()) return bindings;
  bindings = WithRole(dataset, v1::COLUMN_ROLE_FEATURE);
  if (bindings.size() == 1 && fields > 1 && std::cmp_equal(bindings.front().column->width(), fields)) {
    bindings.front().kind = Binding::Kind::kSpread;
    return bindings;
  }
  if (outline.named) return Bindings();
  return absl::InvalidArgumentError(
      fmt::format("{} has {} unnamed columns, but {} has {}, of which {} are features. Name the columns.",
                  source.input().name, fields, dataset.name(), dataset.columns_size(), bindings.size()));
}

// One of several parts. A matrix under a new file name still finds the only column of its width.
Bindings BindJoined(const v1::Dataset& dataset, const RecordSource& source, std::span<const ColumnDraft> drafts) {
  Bindings bindings = ByName(dataset, drafts);
  if (!bindings.empty() || !source.outline().matrix) return bindings;
  bindings =
      InOrder(dataset, [&](const v1::Column& column) { return column.width() == source.outline().matrix->width; });
  return bindings.size() == 1 ? bindings : Bindings();
}

absl::Status CheckNothingIsLost(const v1::Dataset& dataset, const RecordSource& source, const Bindings& bindings) {
  const Outline& outline = source.outline();
  std::vector<bool> bound(outline.columns.size());
  for (const Binding& binding : bindings) {
    if (binding.kind == Binding::Kind::kSpread) return absl::OkStatus();
    bound[binding.field] = true;
  }
  if (outline.typed && bound.size() > 1) bound.front() = true;  // The format demands a label, meant or not.
  const auto unbound = std::find(bound.begin(), bound.end(), false);
  if (unbound == bound.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("{} has the column {}, which {} lacks. Remove it, or make a new dataset.", source.input().name,
                  Quoted(outline.columns[unbound - bound.begin()].name()), dataset.name()));
}

}  // namespace

absl::StatusOr<SchemaMatch> SchemaMatch::Of(const v1::Dataset& dataset, std::span<const RecordSource* const> sources,
                                            Purpose purpose) {
  SchemaMatch match(dataset, purpose);
  std::vector<std::vector<ColumnDraft>> drafts;
  if (sources.size() > 1) {
    ASSIGN_OR_RETURN(drafts, NameColumns(sources));
  }
  absl::Status nothing_lost;
  for (size_t i = 0; i < sources.size(); ++i) {
    ASSIGN_OR_RETURN(Bindings bindings,
                     drafts.empty() ? BindAlone(dataset, *sources[i]) : BindJoined(dataset, *sources[i], drafts[i]));
    if (purpose == Purpose::kAppend) nothing_lost.Update(CheckNothingIsLost(dataset, *sources[i], bindings));
    match.Keep(std::move(bindings), sources[i]->input().options);
  }
  RETURN_IF_ERROR(match.CheckComplete(*sources.front()));
  RETURN_IF_ERROR(nothing_lost);
  return match;
}

void SchemaMatch::Keep(std::vector<Binding> bindings, const v1::FileOptions& options) {
  std::erase_if(bindings, [&](const Binding& binding) {
    const v1::ColumnRole role = binding.column->role();
    return purpose_ == Purpose::kPredict && (role == v1::COLUMN_ROLE_IGNORED || role == v1::COLUMN_ROLE_WEIGHT);
  });
  const bool new_mark = options.decimal_mark() != v1::DECIMAL_MARK_UNSPECIFIED;
  const bool new_order = options.date_order() != v1::DATE_ORDER_UNSPECIFIED;
  for (size_t i = 0; (new_mark || new_order) && i < bindings.size(); ++i) {
    v1::Column& column = reread_.emplace_back(*bindings[i].column);
    if (new_mark) column.set_decimal_mark(options.decimal_mark());
    if (new_order) column.set_date_order(options.date_order());
    bindings[i].column = &column;
  }
  bindings_.push_back(std::move(bindings));
}

absl::Status SchemaMatch::CheckComplete(const RecordSource& source) const {
  std::vector<int> uses(dataset_.columns_size());
  for (const Bindings& bindings : bindings_) {
    for (const Binding& binding : bindings) ++uses[binding.index];
  }
  for (int i = 0; i < dataset_.columns_size(); ++i) {
    const v1::Column& column = dataset_.columns(i);
    const bool needed = column.role() == v1::COLUMN_ROLE_FEATURE ||
                        (column.role() == v1::COLUMN_ROLE_WEIGHT && purpose_ == Purpose::kAppend);
    if (uses[i] == 1 || (uses[i] == 0 && !needed)) continue;
    return absl::InvalidArgumentError(fmt::format("{} needs the column {} once, as {} has it.", source.input().name,
                                                  Quoted(column.name()), dataset_.name()));
  }
  return absl::OkStatus();
}

CellRules SchemaMatch::RulesFor(const RecordSource& source) const {
  const auto& added = source.input().options.missing_values();
  std::vector<std::string> spellings(dataset_.missing_values().begin(), dataset_.missing_values().end());
  spellings.insert(spellings.end(), added.begin(), added.end());
  return {.missing = MissingSpellings(std::move(spellings)),
          .fixed_types = true,
          .clip_sparse = purpose_ == Purpose::kPredict};
}

std::vector<std::int64_t> SchemaMatch::MissingCounts(std::span<const CellCounts> counts) const {
  std::vector<std::int64_t> missing;
  missing.reserve(dataset_.columns_size());
  for (const v1::Column& column : dataset_.columns()) missing.push_back(counts.front().rows * column.width());
  for (size_t source = 0; source < bindings_.size(); ++source) {
    for (size_t i = 0; i < bindings_[source].size(); ++i)
      missing[bindings_[source][i].index] = counts[source].missing[i];
  }
  return missing;
}

std::string EmptyRowsLeftOut(const CellCounts& counts) {
  return fmt::format("{} empty row{} left out", counts.empty_rows, counts.empty_rows == 1 ? "" : "s");
}

absl::Status CheckJoinedRows(const RecordSource& first, const CellCounts& first_counts, const RecordSource& other,
                             const CellCounts& other_counts) {
  if (other_counts.rows == first_counts.rows) return absl::OkStatus();
  const auto left_out = [](const CellCounts& counts) {
    return counts.empty_rows > 0 ? fmt::format(" ({})", EmptyRowsLeftOut(counts)) : "";
  };
  return absl::InvalidArgumentError(fmt::format("{} has {} rows{}, but {} has {}{}. Joined files need the same rows.",
                                                first.input().name, first_counts.rows, left_out(first_counts),
                                                other.input().name, other_counts.rows, left_out(other_counts)));
}

}  // namespace akin
