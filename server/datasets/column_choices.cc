#include "server/datasets/column_choices.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

constexpr std::array kRoleFlags = {"", "--feature", "--id", "--label", "--weight", "--ignore"};

bool IsSingleRole(v1::ColumnRole role) {
  return role == v1::COLUMN_ROLE_ID || role == v1::COLUMN_ROLE_LABEL || role == v1::COLUMN_ROLE_WEIGHT;
}

// "data/embeddings.npy.gz" gives "embeddings".
std::string StemOf(std::string_view file) {
  TakeSuffix(file, ".gz");
  return std::filesystem::path(file).stem();
}

// The user's choices, one entry for each column that they name.
absl::StatusOr<absl::flat_hash_map<std::string, v1::ColumnOptions>> MergeChoices(const v1::UploadHeader& header) {
  absl::flat_hash_map<std::string, v1::ColumnOptions> merged;
  absl::flat_hash_map<v1::ColumnRole, std::string> holders;
  for (const v1::ColumnOptions& choice : header.columns()) {
    if (!v1::ColumnType_IsValid(choice.type()) || !v1::ColumnRole_IsValid(choice.role())) {
      return absl::InvalidArgumentError(
          fmt::format("Column {} is given an unknown type or role.", Quoted(choice.name())));
    }
    v1::ColumnOptions& all = merged[choice.name()];
    const auto differ = [](int a, int b) { return a != 0 && b != 0 && a != b; };
    if (differ(all.type(), choice.type()) || differ(all.role(), choice.role()) ||
        (all.has_shown() && choice.has_shown() && all.shown() != choice.shown())) {
      return absl::InvalidArgumentError(
          fmt::format("The options for column {} contradict each other. Keep one.", Quoted(choice.name())));
    }
    all.MergeFrom(choice);
    if (IsSingleRole(choice.role()) &&
        holders.try_emplace(choice.role(), choice.name()).first->second != choice.name()) {
      return absl::InvalidArgumentError(fmt::format("{} takes one column only.", kRoleFlags[choice.role()]));
    }
  }
  return merged;
}

absl::Status CheckChoice(const v1::Column& column) {
  const v1::ColumnType type = column.type();
  const bool wide = column.width() > 1 || column.sparse();
  std::string_view problem;
  if (wide && type != v1::COLUMN_TYPE_NUMBER && type != v1::COLUMN_TYPE_EMBEDDING) {
    problem = "is a matrix, so its type is number or embedding";
  } else if (wide && IsSingleRole(column.role())) {
    problem = "is a matrix, so it is either a feature or ignored";
  } else if (column.role() == v1::COLUMN_ROLE_FEATURE &&
             (type == v1::COLUMN_TYPE_ID || type == v1::COLUMN_TYPE_IMAGE_LINK)) {
    problem = "holds ids or links, which cannot be features. Give it another --type";
  } else if (column.role() == v1::COLUMN_ROLE_WEIGHT && type != v1::COLUMN_TYPE_UNSPECIFIED &&
             type != v1::COLUMN_TYPE_NUMBER) {
    problem = "is the weight, so its type is number";
  }
  if (problem.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("Column {} {}.", Quoted(column.name()), problem));
}

}  // namespace

absl::StatusOr<std::vector<std::vector<ColumnDraft>>> NameColumns(std::span<const RecordSource* const> sources) {
  std::vector<std::vector<ColumnDraft>> parts;
  absl::flat_hash_map<std::string, int> uses;
  for (const RecordSource* source : sources) {
    std::vector<ColumnDraft>& drafts = parts.emplace_back();
    const Outline& outline = source->outline();
    for (const v1::Column& column : outline.columns) {
      if (std::ssize(column.name()) > kMaxColumnNameBytes) {
        return absl::OutOfRangeError(fmt::format(
            "{}: the column name {} is longer than the limit of {} bytes. If there is no header, pass --header no.",
            source->input().name, Quoted(column.name()), kMaxColumnNameBytes));
      }
      std::string base = column.name().empty() ? fmt::format("column{}", drafts.size() + 1) : column.name();
      if (sources.size() > 1 && !outline.named && base == kMatrixColumn) base = StemOf(source->input().name);
      std::string name = base;
      while (!uses.try_emplace(name, 1).second) name = fmt::format("{}_{}", base, ++uses[base]);
      drafts.push_back({column, outline.named ? column.name() : base});
      drafts.back().column.set_name(name);
    }
  }
  if (uses.size() > kMaxColumns) {
    return absl::OutOfRangeError(fmt::format("There are more than the limit of {} columns.", kMaxColumns));
  }
  return parts;
}

absl::Status ApplyChoices(const v1::UploadHeader& header, std::span<std::vector<ColumnDraft>> parts) {
  ASSIGN_OR_RETURN(auto choices, MergeChoices(header));
  std::array<bool, kRoleFlags.size()> taken = {};
  for (const v1::ColumnOptions& choice : header.columns()) taken[choice.role()] = true;
  std::vector<std::string> names;
  for (std::vector<ColumnDraft>& drafts : parts) {
    for (auto& [column, heading] : drafts) {
      names.push_back(column.name());
      const auto node = choices.extract(column.name());
      const v1::ColumnOptions choice = node.empty() ? v1::ColumnOptions() : node.mapped();
      if (choice.type() != v1::COLUMN_TYPE_UNSPECIFIED) column.set_type(choice.type());
      if (absl::EqualsIgnoreCase(heading, "label") && (drafts.size() > 1 || parts.size() > 1)) {
        column.set_role(v1::COLUMN_ROLE_LABEL);
      }
      if (choice.role() != v1::COLUMN_ROLE_UNSPECIFIED) {
        column.set_role(choice.role());
      } else if (IsSingleRole(column.role()) && std::exchange(taken[column.role()], true)) {
        column.set_role(v1::COLUMN_ROLE_IGNORED);
      }
      RETURN_IF_ERROR(CheckChoice(column));
    }
  }
  for (const v1::ColumnOptions& choice : header.columns()) {
    if (choices.contains(choice.name())) return UnknownColumnError(choice.name(), names);
  }
  return absl::OkStatus();
}

absl::Status SettleRoles(const v1::UploadHeader& header, v1::Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto choices, MergeChoices(header));
  bool has_id = std::ranges::find(dataset.columns(), v1::COLUMN_ROLE_ID, &v1::Column::role) != dataset.columns().end();
  for (v1::Column& column : *dataset.mutable_columns()) {
    const auto found = choices.find(column.name());
    const v1::ColumnOptions& choice = found == choices.end() ? v1::ColumnOptions::default_instance() : found->second;
    const bool is_label = column.role() == v1::COLUMN_ROLE_LABEL;
    if (is_label && column.missing_count() == dataset.row_count()) {
      column.set_role(v1::COLUMN_ROLE_IGNORED);
    } else if (is_label && choice.role() == v1::COLUMN_ROLE_UNSPECIFIED) {
      column.set_note(fmt::format("The true classes, for scoring only. To cluster by it, pass --feature {}.",
                                  Printable(column.name())));
    } else if (column.role() == v1::COLUMN_ROLE_UNSPECIFIED && column.type() == v1::COLUMN_TYPE_ID) {
      column.set_role(std::exchange(has_id, true) ? v1::COLUMN_ROLE_IGNORED : v1::COLUMN_ROLE_ID);
    } else if (column.role() == v1::COLUMN_ROLE_UNSPECIFIED) {
      column.set_role(column.type() == v1::COLUMN_TYPE_IMAGE_LINK ? v1::COLUMN_ROLE_IGNORED : v1::COLUMN_ROLE_FEATURE);
    }
    const bool is_like_label = is_label || absl::EqualsIgnoreCase(column.name(), "label");
    column.set_shown(choice.has_shown() ? choice.shown()
                                        : !is_like_label && column.type() != v1::COLUMN_TYPE_EMBEDDING);
    RETURN_IF_ERROR(CheckChoice(column));
  }
  return absl::OkStatus();
}

absl::Status UnknownColumnError(std::string_view name, std::span<const std::string> names) {
  constexpr size_t kListed = 20;
  std::string list;
  for (const std::string& each : names.first(std::min(names.size(), kListed))) {
    list += (list.empty() ? "" : ", ") + Quoted(each);
  }
  if (names.size() > kListed) list += fmt::format(" and {} more", names.size() - kListed);
  return absl::InvalidArgumentError(fmt::format("There is no column {}. The columns are {}.", Quoted(name), list));
}

}  // namespace akin
