#include "server/datasets/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/column_choices.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/row_ids.h"
#include "server/datasets/schema_match.h"

namespace akin {
namespace {

bool IsMatrixSource(const RecordSource* source) {
  return source->outline().typed && source->outline().columns.back().width() != 1;
}

absl::StatusOr<std::vector<Segment>> MapSegments(const ImportedRows& rows) {
  std::vector<Segment> segments;
  for (const std::unique_ptr<FileWriter>& file : rows.segments) {
    ASSIGN_OR_RETURN(const auto mapping, MappedFile::Open(file->path()));
    segments.emplace_back(mapping->bytes(), mapping, 0);
  }
  return segments;
}

// Such as "sales.csv line 12". It reads the source again up to there.
absl::StatusOr<std::string> PlaceOfRow(const RecordSource& source, RowIndex row) {
  std::string place;
  const Chunk records = source.outline().records;
  for (Chunk chunk{records.begin, records.begin}; row >= 0 && chunk.end < records.end;) {
    chunk = source.ChunkAt(chunk.end);
    RETURN_IF_ERROR(source.Read(chunk, [&](std::span<const Field> fields, std::int64_t position) {
      if (!fields.empty() && row-- == 0) place = source.Place(position);
      return absl::OkStatus();
    }));
  }
  return place;
}

absl::Status CheckSameCells(const StoredTable& table, int left, int right) {
  for (std::int64_t block = 0; block < BlockCount(table.rows()); ++block) {
    const RowRange range = BlockRange(block, table.rows());
    const std::vector<std::string> lefts = table.ReadStrings(left, range);
    const std::vector<std::string> rights = table.ReadStrings(right, range);
    const auto [one, other] = std::ranges::mismatch(lefts, rights);
    if (one == lefts.end()) continue;
    return absl::InvalidArgumentError(fmt::format(
        "In row {} the joined files have {} and {} as their {}. Sort them alike.", range.first + (one - lefts.begin()),
        Quoted(*one), Quoted(*other), Quoted(table.columns()[left].name)));
  }
  return absl::OkStatus();
}

// Beside nothing but labels, ids or weights, a matrix is the data itself, and no embedding of the table's rows.
void KeepLabelledMatrixAsNumbers(const v1::UploadHeader& header, v1::Dataset& dataset) {
  const auto is_content = [](const v1::Column& column) {
    const bool about_rows = column.role() == v1::COLUMN_ROLE_LABEL || column.role() == v1::COLUMN_ROLE_WEIGHT ||
                            column.role() == v1::COLUMN_ROLE_ID || column.type() == v1::COLUMN_TYPE_ID;
    return !about_rows && column.type() != v1::COLUMN_TYPE_EMBEDDING;
  };
  if (std::ranges::any_of(dataset.columns(), is_content)) return;
  for (v1::Column& column : *dataset.mutable_columns()) {
    const auto chosen = [&](const v1::ColumnOptions& choice) {
      return choice.name() == column.name() && choice.type() != v1::COLUMN_TYPE_UNSPECIFIED;
    };
    if (column.type() == v1::COLUMN_TYPE_EMBEDDING && std::ranges::none_of(header.columns(), chosen)) {
      column.set_type(v1::COLUMN_TYPE_NUMBER);
    }
  }
}

class Importer {
 public:
  Importer(std::span<ReceivedPart> parts, std::span<const RecordSource* const> sources, const FileStore& files)
      : parts_(parts), sources_(sources), files_(files), counts_(parts.size()) {
    rows_.segments.resize(parts.size());
  }

  absl::Status ReadAsNew(const v1::UploadHeader& header) {
    ASSIGN_OR_RETURN(std::vector<std::vector<ColumnDraft>> drafts, NameColumns(sources_));
    const bool table_and_matrix = std::ranges::any_of(sources_, IsMatrixSource) &&
                                  std::ranges::any_of(sources_, [](auto* source) { return !source->outline().typed; });
    for (size_t part = 0; table_and_matrix && part < parts_.size(); ++part) {
      if (IsMatrixSource(sources_[part])) drafts[part].back().column.set_type(v1::COLUMN_TYPE_EMBEDDING);
    }
    RETURN_IF_ERROR(ApplyChoices(header, drafts));
    for (size_t part = 0; part < parts_.size(); ++part)
      RETURN_IF_ERROR(TypeAndStore(part, drafts[part], table_and_matrix));
    if (table_and_matrix) KeepLabelledMatrixAsNumbers(header, rows_.description);
    RETURN_IF_ERROR(SettleRoles(header, rows_.description));
    return parts_.size() > 1 ? CheckIdsAgree(drafts) : absl::OkStatus();
  }

  absl::Status ReadUnder(const v1::Dataset& schema) {
    ASSIGN_OR_RETURN(const SchemaMatch match, SchemaMatch::Of(schema, sources_, SchemaMatch::Purpose::kAppend));
    for (size_t part = 0; part < parts_.size(); ++part) {
      RETURN_IF_ERROR(Store(part, match.bindings(part), match.RulesFor(*sources_[part])));
    }
    for (const std::int64_t missing : match.MissingCounts(counts_)) {
      rows_.description.add_columns()->set_missing_count(missing);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ImportedRows> Finish() {
    v1::Dataset& description = rows_.description;
    for (size_t part = 0; part < parts_.size(); ++part) {
      description.set_size_bytes(description.size_bytes() + rows_.segments[part]->size());
      for (const std::string& note : sources_[part]->outline().notes) description.add_notes(note);
      if (counts_[part].empty_rows > 0) {
        description.add_notes(fmt::format("{}: {}.", sources_[part]->input().name, EmptyRowsLeftOut(counts_[part])));
      }
    }
    if (description.ByteSizeLong() > kMaxDescriptionBytes) {
      return absl::OutOfRangeError("The columns are too many for their names to fit in a reply. Shorten the names.");
    }
    return std::move(rows_);
  }

 private:
  // Numbers take one pass, with the types that the first chunk shows, unless a later cell does not fit those. Anything
  // else is profiled in full first.
  absl::Status TypeAndStore(size_t part, std::span<const ColumnDraft> drafts, bool beside_matrix) {
    const RecordSource& source = *sources_[part];
    const v1::FileOptions& options = source.input().options;
    const CellRules rules{.missing =
                              MissingSpellings({options.missing_values().begin(), options.missing_values().end()})};
    rows_.description.mutable_missing_values()->MergeFrom(options.missing_values());
    if (source.outline().typed) {
      std::vector<v1::Column> columns(drafts.size());
      std::ranges::transform(drafts, columns.begin(), &ColumnDraft::column);
      return StoreNewColumns(part, std::move(columns), rules);
    }
    const Conventions conventions = {options.decimal_mark(), options.date_order(), source.outline().delimiter,
                                     beside_matrix};
    const Chunk first = source.ChunkAt(source.outline().records.begin);
    ASSIGN_OR_RETURN(std::vector<ColumnProfile> profiles, ProfileColumns(source, drafts, rules.missing, first));
    if (first.end < source.outline().records.end) {
      const std::int64_t max_rows = source.outline().records.end / std::ssize(drafts);
      const bool settled = std::ranges::equal(drafts, profiles, [&](const auto& draft, const auto& sample) {
        return SampleSettlesType(draft, sample, conventions, max_rows);
      });
      if (settled) {
        absl::Status stored = StoreNewColumns(part, TypeColumns(drafts, profiles, conventions), rules);
        if (!absl::IsInvalidArgument(stored)) return stored;
      }

      ASSIGN_OR_RETURN(profiles, ProfileColumns(source, drafts, rules.missing));
    }
    return StoreNewColumns(part, TypeColumns(drafts, profiles, conventions), rules);
  }

  // Parts are joined by position, so an id column that two of them have must be the same in both.
  absl::Status CheckIdsAgree(std::span<const std::vector<ColumnDraft>> drafts) const {
    ASSIGN_OR_RETURN(const std::vector<Segment> segments, MapSegments(rows_));
    const StoredTable table(std::make_shared<v1::Dataset>(rows_.description), counts_.front().rows, segments);
    std::map<std::string_view, int> ids;
    for (int column = 0; const std::vector<ColumnDraft>& part : drafts) {
      const int first_of_part = column;
      for (const ColumnDraft& draft : part) {
        const int index = column++;
        if (table.columns()[index].type == ColumnType::kId) ids.try_emplace(draft.heading, index);
        const auto earlier = ids.find(draft.heading);
        if (earlier == ids.end() || earlier->second >= first_of_part || draft.heading.empty()) continue;
        RETURN_IF_ERROR(CheckSameCells(table, earlier->second, index));
      }
    }
    return absl::OkStatus();
  }

  absl::Status StoreNewColumns(size_t part, std::vector<v1::Column> columns, const CellRules& rules) {
    std::vector<Binding> bindings(columns.size());
    for (int i = 0; i < std::ssize(columns); ++i) {
      bindings[i] = {.index = rows_.description.columns_size() + i, .column = &columns[i], .field = i};
    }
    RETURN_IF_ERROR(Store(part, bindings, rules));
    for (size_t i = 0; i < columns.size(); ++i) {
      if (counts_[part].widths[i] == 0) {
        return absl::InvalidArgumentError(fmt::format("{} has no INDEX:NUMBER entries.", sources_[part]->input().name));
      }
      columns[i].set_width(counts_[part].widths[i]);
      columns[i].set_missing_count(counts_[part].missing[i]);
      *rows_.description.add_columns() = std::move(columns[i]);
    }
    return absl::OkStatus();
  }

  absl::Status Store(size_t part, std::span<const Binding> bindings, const CellRules& rules) {
    const RecordSource& source = *sources_[part];
    std::unique_ptr<FileWriter>& file = rows_.segments[part];
    const ByteSink sink = [&file](std::string_view bytes) { return file->Append(bytes); };
    if (CanIndexInPlace(source, bindings, rules)) {
      file = parts_[part].TakeFile();
      ASSIGN_OR_RETURN(counts_[part], IndexInPlace(source, bindings.front(), sink));
    } else {
      ASSIGN_OR_RETURN(file, files_.Create());
      ASSIGN_OR_RETURN(counts_[part], WriteSegment(source, bindings, rules, sink));
    }
    rows_.description.set_row_count(counts_.front().rows);
    return CheckJoinedRows(*sources_.front(), counts_.front(), source, counts_[part]);
  }

  std::span<ReceivedPart> parts_;
  std::span<const RecordSource* const> sources_;
  const FileStore& files_;
  std::vector<CellCounts> counts_;
  ImportedRows rows_;
};

}  // namespace

absl::StatusOr<ImportedRows> ImportRows(const v1::UploadHeader& header, std::span<ReceivedPart> parts,
                                        const v1::Dataset* schema, const FileStore& files, const Run& run) {
  std::vector<std::unique_ptr<RecordSource>> owned;
  std::vector<const RecordSource*> sources;
  for (ReceivedPart& part : parts) {
    ASSIGN_OR_RETURN(owned.emplace_back(), part.Open(schema, run));
    sources.push_back(owned.back().get());
  }
  Importer importer(parts, sources, files);
  RETURN_IF_ERROR(schema != nullptr ? importer.ReadUnder(*schema) : importer.ReadAsNew(header));
  ASSIGN_OR_RETURN(ImportedRows rows, importer.Finish());
  rows.sources = std::move(owned);
  return rows;
}

absl::Status CheckIdsAreNew(const StoredTable& stored, const ImportedRows& rows) {
  if (!stored.id_column()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Segment> segments, MapSegments(rows));
  const std::optional<RepeatedId> repeat =
      FindRepeatedId(stored, StoredTable(stored.shared_dataset(), rows.description.row_count(), segments));
  if (!repeat) return absl::OkStatus();
  const auto has_ids = [&](const Segment& segment) {
    return std::ranges::count(segment.columns(), *stored.id_column()) > 0;
  };
  const RecordSource& source = *rows.sources[std::ranges::find_if(segments, has_ids) - segments.begin()];
  ASSIGN_OR_RETURN(const std::string place, PlaceOfRow(source, repeat->row));
  ASSIGN_OR_RETURN(const std::string other,
                   repeat->other_is_stored ? fmt::format("row {} of {}", repeat->other_row, stored.dataset().name())
                                           : PlaceOfRow(source, repeat->other_row));
  return absl::InvalidArgumentError(fmt::format(
      "{}, column {}: {} is already the id of {}. Nothing was appended. Give each new row an id of its own, or none.",
      place, Quoted(stored.columns()[*stored.id_column()].name), Quoted(repeat->id), other));
}

}  // namespace akin
