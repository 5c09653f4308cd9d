#include "server/results/export_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "proto/status/macros.h"
#include "proto/text/escaping.h"
#include "server/datasets/columns/numbers.h"
#include "server/engine/core/parallel.h"

namespace akin {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

template <typename Value>
void AppendShortest(Value value, std::string& out) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

ExportWriter::ExportWriter(v1::ExportFormat format, const std::vector<std::string>& columns,
                           Sender<v1::ExportChunk> send)
    : json_(format == v1::EXPORT_FORMAT_JSONL), send_(send) {
  for (const std::string& column : columns) {
    if (json_) {
      std::string& key = keys_.emplace_back(&column == columns.data() ? "{" : ",");
      AppendJsonText(column, key);
      key += ':';
    } else {
      if (&column != columns.data()) out_ += ',';
      AppendCsvText(column, out_);
    }
  }
  if (!json_) out_ += '\n';
}

void ExportWriter::StartCell() {
  if (json_) {
    out_ += keys_[column_];
  } else if (column_ > 0) {
    out_ += ',';
  }
  ++column_;
}

void ExportWriter::Integer(std::int64_t value) {
  StartCell();
  AppendShortest(value, out_);
}

void ExportWriter::Number(float value) {
  if (!(std::abs(value) < 1e9F)) return Number(static_cast<double>(value));
  std::int64_t scaled = std::llround(static_cast<double>(value) * 1e4);
  int decimals = 4;
  for (; decimals > 0 && scaled % 10 == 0; --decimals) scaled /= 10;
  StartCell();
  AppendScaled(scaled, decimals, '.', out_);
}

void ExportWriter::Number(double value) {
  if (std::isnan(value)) return Missing();
  StartCell();
  AppendShortest(value, out_);
}

void ExportWriter::ExactNumber(float value) {
  StartCell();
  AppendShortest(value, out_);
}

void ExportWriter::Text(std::string_view text) {
  StartCell();
  json_ ? AppendJsonText(text, out_) : AppendCsvText(text, out_);
}

void ExportWriter::Missing() { Json(json_ ? "null" : ""); }

void ExportWriter::Json(std::string_view json) {
  StartCell();
  out_ += json;
}

absl::Status ExportWriter::EndRow() {
  if (json_) out_ += '}';
  out_ += '\n';
  column_ = 0;
  return send_ && out_.size() >= kChunkBytes ? Finish() : absl::OkStatus();
}

bool ExportWriter::full() const { return out_.size() >= 16 * kChunkBytes; }

absl::Status ExportWriter::WriteRows(RowIndex rows, RowsWriter write_rows) {
  std::vector<ExportWriter> parts(std::min(2 * AvailableThreads(), 8), *this);  // A slow reader holds them.
  for (ExportWriter& part : parts) part.send_.reset();
  std::vector<absl::StatusOr<RowIndex>> written(parts.size());
  for (RowIndex first = 0, part_rows = 64; first < rows;) {
    const RowIndex count = std::min(std::ssize(parts), (rows - first + part_rows - 1) / part_rows);
    ParallelFor(count, [&](std::int64_t index) {
      const RowIndex start = first + (index * part_rows);
      parts[index].out_.clear();
      parts[index].column_ = 0;
      written[index] = write_rows({start, std::min(part_rows, rows - start)}, parts[index]);
    });
    // Rows that follow a part that filled up are written again, in shorter parts.
    RowIndex sent_rows = 0;
    size_t sent_bytes = 0;
    for (RowIndex index = 0; index < count && sent_rows == index * part_rows; ++index) {
      RETURN_IF_ERROR(written[index].status());
      sent_rows += *written[index];
      sent_bytes += parts[index].out_.size();
      out_ += parts[index].out_;
      if (out_.size() >= kChunkBytes) RETURN_IF_ERROR(Finish());
    }
    first += sent_rows;
    part_rows = 1 + static_cast<RowIndex>(kChunkBytes * sent_rows / sent_bytes);
  }
  return Finish();
}

absl::Status ExportWriter::Finish() {
  // One very wide line can pass the limit on a message.
  constexpr size_t kMaxChunkBytes = 2 << 20;
  for (size_t start = 0; start < out_.size(); start += kMaxChunkBytes) {
    v1::ExportChunk chunk;
    chunk.set_data(out_.substr(start, kMaxChunkBytes));
    RETURN_IF_ERROR((*send_)(chunk));
  }
  out_.clear();
  return absl::OkStatus();
}

}  // namespace akin
