#include "server/results/export_writer.h"

#include <array>
#include <charconv>
#include <cmath>

#include "proto/status/macros.h"
#include "proto/text/escaping.h"

namespace akin {
namespace {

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
    std::string prefix = cell_prefixes_.empty() ? (json_ ? "{" : "") : ",";
    if (json_) {
      AppendJsonText(column, prefix);
      prefix += ':';
    } else {
      out_ += prefix;
      AppendCsvText(column, out_);
    }
    cell_prefixes_.push_back(std::move(prefix));
  }
  if (!json_) out_ += '\n';
}

void ExportWriter::StartCell() { out_ += cell_prefixes_[column_++]; }

void ExportWriter::Integer(std::int64_t value) {
  StartCell();
  AppendShortest(value, out_);
}

void ExportWriter::Number(float value) { Number(std::round(static_cast<double>(value) * 1e4) / 1e4); }

void ExportWriter::Number(double value) {
  if (std::isnan(value)) return Missing();
  StartCell();
  AppendShortest(value, out_);
}

void ExportWriter::ExactNumber(float value) {
  StartCell();
  out_ += fmt::to_string(value);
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
  constexpr size_t kChunkBytes = 256 << 10;
  out_ += json_ ? "}\n" : "\n";
  column_ = 0;
  return out_.size() >= kChunkBytes ? Finish() : absl::OkStatus();
}

absl::Status ExportWriter::Finish() {
  // One very wide line can pass the limit on a message.
  constexpr size_t kMaxChunkBytes = 2 << 20;
  for (size_t start = 0; start < out_.size(); start += kMaxChunkBytes) {
    v1::ExportChunk chunk;
    chunk.set_data(out_.substr(start, kMaxChunkBytes));
    RETURN_IF_ERROR(send_(chunk));
  }
  out_.clear();
  return absl::OkStatus();
}

}  // namespace akin
