#include "server/datasets/readers/typed_rows.h"

#include <fmt/core.h>
#include <google/protobuf/arena.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

Field FieldOf(const v1::Value& value) {
  if (value.has_number()) return Field::Number(value.number());
  if (!value.has_vector()) return Field::Text(Trimmed(value.text()));
  return Field::Vector({value.vector().values().data(), static_cast<size_t>(value.vector().values_size())});
}

absl::Status CheckSparse(const v1::SparseMatrix& sparse) {
  const std::int64_t entries = std::accumulate(sparse.row_sizes().begin(), sparse.row_sizes().end(), std::int64_t{0});
  if (entries != sparse.columns_size() || entries != sparse.values_size() ||
      std::ranges::any_of(sparse.row_sizes(), [](int size) { return size < 0; })) {
    return absl::InvalidArgumentError("A sparse matrix needs as many columns and values as its row_sizes add up to.");
  }
  for (const int column : sparse.columns()) {
    if (column >= 0 && column < sparse.column_count()) continue;
    return absl::InvalidArgumentError(
        fmt::format("A sparse matrix of {} columns has an entry in column {}.", sparse.column_count(), column));
  }
  return absl::OkStatus();
}

// Serialized Rows, one after another. A position is a row's number.
class MessageSource final : public RecordSource {
 public:
  MessageSource(const Input& input, std::span<const TypedRows::Message> messages, Outline outline)
      : RecordSource(input), messages_(messages) {
    mutable_outline() = std::move(outline);
  }

  std::int64_t ChunkEnd(std::int64_t /*begin*/, std::int64_t target) const override { return OffsetOf(From(target)); }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    for (auto message = From(chunk.begin); OffsetOf(message) < chunk.end; ++message) {
      google::protobuf::Arena arena;
      v1::Rows& rows = *google::protobuf::Arena::CreateMessage<v1::Rows>(&arena);
      const auto size = static_cast<int>(OffsetOf(message + 1) - message->offset);
      if (!rows.ParseFromArray(input().bytes.data() + message->offset, size)) {
        return Invalid(message->first_row, "the text in this row or one after it is not UTF-8.");
      }
      RETURN_IF_ERROR(rows.has_sparse() ? ReadSparse(rows.sparse(), message->first_row, visit)
                                        : ReadRecords(rows, message->first_row, visit));
    }
    return absl::OkStatus();
  }

  std::string Place(std::int64_t position) const override { return fmt::format("{} row {}", input().name, position); }

 private:
  using Iterator = std::span<const TypedRows::Message>::iterator;

  Iterator From(std::int64_t offset) const {
    return std::ranges::lower_bound(messages_, offset, {}, &TypedRows::Message::offset);
  }
  std::int64_t OffsetOf(Iterator message) const {
    return message == messages_.end() ? outline().records.end : message->offset;
  }

  absl::Status ReadRecords(const v1::Rows& rows, RowIndex row, Visitor visit) const {
    std::vector<Field> fields(outline().columns.size());
    for (const v1::Record& record : rows.records()) {
      if (record.values_size() != std::ssize(fields)) {
        return Invalid(row, fmt::format("the row has {} values, but there are {} columns. Give it one for each.",
                                        record.values_size(), fields.size()));
      }
      std::ranges::transform(record.values(), fields.begin(), FieldOf);
      RETURN_IF_ERROR(visit(fields, row++));
    }
    return absl::OkStatus();
  }

  static absl::Status ReadSparse(const v1::SparseMatrix& sparse, RowIndex row, Visitor visit) {
    const std::vector<double> values(sparse.values().begin(), sparse.values().end());
    size_t start = 0;
    for (const size_t size : sparse.row_sizes()) {
      const Field cell = Field::Sparse({sparse.columns().data() + start, size}, {values.data() + start, size});
      RETURN_IF_ERROR(visit({&cell, 1}, row++));
      start += size;
    }
    return absl::OkStatus();
  }

  std::span<const TypedRows::Message> messages_;
};

}  // namespace

absl::Status TypedRows::Add(const v1::Rows& rows, const ByteSink& sink) {
  if (std::ranges::count(std::array{rows.records_size() > 0, rows.has_dense(), rows.has_sparse()}, true) > 1) {
    return absl::InvalidArgumentError("Set only one of records, dense and sparse in a message of rows.");
  }
  if (rows.has_dense()) return AddDense(rows.dense(), sink);
  if (rows.has_sparse()) {
    RETURN_IF_ERROR(Expect(Kind::kSparse, rows.sparse().column_count()));
    RETURN_IF_ERROR(CheckSparse(rows.sparse()));
    return AddSerialized(rows, rows.sparse().row_sizes_size(), sink);
  }
  if (rows.column_names_size() > 0) {
    if (kind_ == Kind::kNone) names_.assign(rows.column_names().begin(), rows.column_names().end());
    if (!std::ranges::equal(names_, rows.column_names())) {
      return absl::InvalidArgumentError("The column_names differ from those of the part's first message.");
    }
  }
  if (rows.records_size() == 0) return absl::OkStatus();
  const int first_width = names_.empty() ? rows.records(0).values_size() : static_cast<int>(names_.size());
  RETURN_IF_ERROR(Expect(Kind::kRecords, kind_ == Kind::kRecords ? width_ : first_width));
  return AddSerialized(rows, rows.records_size(), sink);
}

absl::Status TypedRows::AddDense(const v1::DenseMatrix& dense, const ByteSink& sink) {
  const int count = dense.floats_size() + dense.doubles_size();
  if (count == 0) return absl::OkStatus();
  const bool floats = dense.floats_size() > 0;
  RETURN_IF_ERROR(Expect(floats ? Kind::kFloats : Kind::kDoubles, dense.column_count()));
  if (count % width_ != 0 || (floats && dense.doubles_size() > 0)) {
    return absl::InvalidArgumentError(fmt::format(
        "A dense matrix of {} columns has {} values. Send whole rows, as either floats or doubles.", width_, count));
  }
  rows_ += count / width_;
  return sink(floats ? std::string_view(reinterpret_cast<const char*>(dense.floats().data()), count * sizeof(float))
                     : std::string_view(reinterpret_cast<const char*>(dense.doubles().data()), count * sizeof(double)));
}

absl::Status TypedRows::AddSerialized(const v1::Rows& rows, RowIndex count, const ByteSink& sink) {
  const std::string bytes = rows.SerializeAsString();
  messages_.push_back({size_, rows_});
  size_ += std::ssize(bytes);
  rows_ += count;
  return sink(bytes);
}

absl::Status TypedRows::Expect(Kind kind, int width) {
  if (width < 1) return absl::InvalidArgumentError("The rows have no columns.");
  if (const int limit = kind == Kind::kRecords ? kMaxColumns : kMaxWidth; width > limit) {
    return absl::OutOfRangeError(fmt::format("The rows have {} columns, and the limit is {}.", width, limit));
  }
  if (kind_ != Kind::kNone && (kind != kind_ || width != width_)) {
    return absl::InvalidArgumentError(
        fmt::format("The rows from {} on differ in kind or width from those before. Send them all alike.", rows_));
  }
  kind_ = kind;
  width_ = width;
  return absl::OkStatus();
}

OpenedSource TypedRows::Open(const Input& input) const {
  if (rows_ == 0) return NoRowsError(input);
  if (kind_ == Kind::kFloats || kind_ == Kind::kDoubles) {
    return OpenMatrix(input, {0, rows_, width_, kind_ == Kind::kFloats ? Scalar::kFloat32 : Scalar::kFloat64});
  }
  Outline outline{.named = !names_.empty(), .typed = kind_ == Kind::kSparse, .records = {0, size_}};
  if (kind_ == Kind::kSparse) {
    outline.named = false;
    outline.columns = {TypedColumn(kMatrixColumn, v1::COLUMN_TYPE_NUMBER, width_)};
    outline.columns[0].set_sparse(true);
    outline.columns[0].set_note("A sparse matrix.");
  } else {
    outline.columns.resize(width_);
    for (size_t i = 0; i < names_.size(); ++i) outline.columns[i].set_name(names_[i]);
  }
  return std::make_unique<MessageSource>(input, messages_, std::move(outline));
}

}  // namespace akin
