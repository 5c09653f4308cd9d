#include "server/datasets/read_cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

std::vector<ColumnProfile> EmptyProfiles(std::span<const ColumnDraft> drafts) {
  std::vector<ColumnProfile> profiles;
  profiles.reserve(drafts.size());
  for (const ColumnDraft& draft : drafts) profiles.emplace_back(MayNameId(draft.heading));
  return profiles;
}

absl::Status AddBound(const Binding& binding, std::span<const Field> fields, ColumnBuilder& builder) {
  if (binding.kind == Binding::Kind::kField) return builder.Add(fields[binding.field]);
  if (binding.kind == Binding::Kind::kSpread) return builder.AddSpread(fields);
  const std::span<const double> slice = fields[binding.field].values.subspan(binding.offset, binding.column->width());
  return builder.Add(slice.size() == 1 ? Field::Number(slice.front()) : Field::Vector(slice));
}

struct ReadBatch {
  Batch batch;
  CellCounts counts;
};

absl::StatusOr<ReadBatch> ReadChunk(const RecordSource& source, Chunk chunk, std::span<const Binding> bindings,
                                    const CellRules& rules) {
  std::vector<ColumnBuilder> builders;
  builders.reserve(bindings.size());
  constexpr size_t kUsualCellBytes = 8;
  for (const Binding& binding : bindings) {
    builders.emplace_back(*binding.column, rules)
        .Reserve((chunk.end - chunk.begin) / (kUsualCellBytes * bindings.size()));
  }
  ReadBatch read;
  RETURN_IF_ERROR(source.Read(chunk, [&](std::span<const Field> fields, std::int64_t position) {
    if (fields.empty()) {
      ++read.counts.empty_rows;
      return absl::OkStatus();
    }
    for (size_t i = 0; i < bindings.size(); ++i) {
      const Binding& binding = bindings[i];
      if (builders[i].AddIfPlain(fields[binding.field])) continue;
      const absl::Status status = AddBound(binding, fields, builders[i]);
      if (status.ok()) continue;
      return absl::Status(status.code(), fmt::format("{}, column {}: {}", source.Place(position),
                                                     Quoted(binding.column->name()), std::string(status.message())));
    }
    ++read.batch.rows;
    return absl::OkStatus();
  }));
  read.batch.bytes.reserve(chunk.end - chunk.begin);
  for (const ColumnBuilder& builder : builders) {
    read.batch.columns.push_back(builder.Pack(read.batch.bytes));
    read.counts.missing.push_back(builder.missing_count());
    read.counts.widths.push_back(builder.width());
  }
  return read;
}

// The number of NaNs, or an error for the first infinity.
template <typename Float>
absl::StatusOr<std::int64_t> CountMissing(const RecordSource& source, Chunk chunk) {
  const MatrixLayout& matrix = *source.outline().matrix;
  const Eigen::Map<const Eigen::ArrayX<Float>> values(
      reinterpret_cast<const Float*>(source.input().bytes.data() + chunk.begin),
      (chunk.end - chunk.begin) / sizeof(Float));
  if ((values * Float(0)).sum() == Float(0)) return 0;
  const auto infinite = std::ranges::find_if(values, [](Float value) { return Eigen::numext::isinf(value); });
  if (infinite == values.end()) return values.isNaN().count();
  const std::int64_t index = ((chunk.begin - matrix.offset) / sizeof(Float)) + (infinite - values.begin());
  return absl::InvalidArgumentError(
      fmt::format("{}, column {}: the value is infinite. Fix it, or make it NaN if it is missing.",
                  source.Place(index / matrix.width), index % matrix.width));
}

absl::StatusOr<std::int64_t> CountMissing(const RecordSource& source, Chunk chunk) {
  switch (source.outline().matrix->scalar) {
    case Scalar::kFloat64:
      return CountMissing<double>(source, chunk);
    case Scalar::kFloat32:
      return CountMissing<float>(source, chunk);
    case Scalar::kFloat16:
      return CountMissing<Eigen::half>(source, chunk);
    default:
      return 0;
  }
}

}  // namespace

absl::StatusOr<std::vector<ColumnProfile>> ProfileColumns(const RecordSource& source,
                                                          std::span<const ColumnDraft> drafts,
                                                          const MissingSpellings& missing, std::optional<Chunk> chunk) {
  const auto profile = [&](Chunk records) -> absl::StatusOr<std::vector<ColumnProfile>> {
    std::vector<ColumnProfile> profiles = EmptyProfiles(drafts);
    RETURN_IF_ERROR(source.Read(records, [&](std::span<const Field> fields, std::int64_t /*position*/) {
      for (size_t i = 0; i < fields.size(); ++i) profiles[i].Add(fields[i], missing);
      return absl::OkStatus();
    }));
    return profiles;
  };
  if (chunk) return profile(*chunk);
  std::vector<ColumnProfile> all = EmptyProfiles(drafts);
  RETURN_IF_ERROR(source.Scan([&](Chunk records) -> absl::StatusOr<RecordSource::InOrder> {
    ASSIGN_OR_RETURN(std::vector<ColumnProfile> next, profile(records));
    return [&all, next = std::move(next)] {
      for (size_t i = 0; i < all.size(); ++i) all[i].Merge(next[i]);
      return absl::OkStatus();
    };
  }));
  return all;
}

absl::StatusOr<CellCounts> WriteSegment(const RecordSource& source, std::span<const Binding> bindings,
                                        const CellRules& rules, const ByteSink& sink) {
  std::vector<int> indexes(bindings.size());
  std::ranges::transform(bindings, indexes.begin(), &Binding::index);
  SegmentWriter writer(indexes, sink);
  CellCounts counts{0, std::vector<std::int64_t>(bindings.size()), std::vector<int>(bindings.size())};
  RETURN_IF_ERROR(source.Scan([&](Chunk chunk) -> absl::StatusOr<RecordSource::InOrder> {
    ASSIGN_OR_RETURN(ReadBatch read, ReadChunk(source, chunk, bindings, rules));
    return [&, read = std::move(read)] {
      for (size_t i = 0; i < bindings.size(); ++i) {
        counts.missing[i] += read.counts.missing[i];
        counts.widths[i] = std::max(counts.widths[i], read.counts.widths[i]);
      }
      counts.empty_rows += read.counts.empty_rows;
      return writer.Add(read.batch);
    };
  }));
  counts.rows = writer.rows();
  if (counts.rows == 0) return NoRowsError(source.input());
  RETURN_IF_ERROR(writer.Finish());
  return counts;
}

bool CanIndexInPlace(const RecordSource& source, std::span<const Binding> bindings, const CellRules& rules) {
  const std::optional<MatrixLayout>& matrix = source.outline().matrix;
  if (!matrix || bindings.size() != 1 || rules.missing.has_codes()) return false;
  const v1::Column& column = *bindings.front().column;
  return !matrix->column_major && !matrix->swapped && matrix->offset % 8 == 0 && column.width() == matrix->width &&
         (column.type() == v1::COLUMN_TYPE_NUMBER || column.type() == v1::COLUMN_TYPE_EMBEDDING) && !column.sparse() &&
         column.role() != v1::COLUMN_ROLE_WEIGHT;
}

absl::StatusOr<CellCounts> IndexInPlace(const RecordSource& source, const Binding& binding, const ByteSink& sink) {
  const MatrixLayout& matrix = *source.outline().matrix;
  CellCounts counts{matrix.rows, {0}, {matrix.width}};
  RETURN_IF_ERROR(source.Scan([&](Chunk chunk) -> absl::StatusOr<RecordSource::InOrder> {
    ASSIGN_OR_RETURN(const std::int64_t missing, CountMissing(source, chunk));
    return [&counts, missing] {
      counts.missing.front() += missing;
      return absl::OkStatus();
    };
  }));
  SegmentWriter writer(std::array{binding.index}, sink, std::ssize(source.input().bytes));
  writer.AddWritten(matrix.rows,
                    std::array{Placement{.values = matrix.offset, .width = matrix.width, .scalar = matrix.scalar}});
  RETURN_IF_ERROR(writer.Finish());
  return counts;
}

}  // namespace akin
