#include "server/datasets/readers/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/csv_layout.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

bool IsSvmlightLine(std::string_view line) {
  if (!ParseWrittenNumber(TakeWord(line))) return false;
  const std::string_view entry = TakeWord(line);
  const size_t colon = entry.find(':');
  return colon != std::string_view::npos && (entry.starts_with("qid:") || ParsePlainNumber(entry.substr(0, colon))) &&
         ParsePlainNumber(entry.substr(colon + 1));
}

// A word, then enough fractions that it is no row of a small table.
bool IsGloveLine(std::string_view line) {
  if (line.find('\t') != std::string_view::npos || ParsePlainNumber(TakeWord(line))) return false;
  int numbers = 0;
  while (numbers < 10 && ParsePlainNumber(TakeWord(line))) ++numbers;
  return numbers == 10;
}

v1::FileFormat FormatOf(const Input& input) {
  if (input.options.format() != v1::FILE_FORMAT_UNSPECIFIED) return input.options.format();
  if (input.bytes.starts_with(kNpyMagic)) return v1::FILE_FORMAT_NPY;
  if (!input.options.delimiter().empty()) return v1::FILE_FORMAT_CSV;
  std::string_view name = input.name;
  TakeSuffix(name, ".gz");
  constexpr auto kExtensions =
      std::to_array<std::pair<std::string_view, v1::FileFormat>>({{".csv", v1::FILE_FORMAT_CSV},
                                                                  {".tsv", v1::FILE_FORMAT_CSV},
                                                                  {".jsonl", v1::FILE_FORMAT_JSONL},
                                                                  {".ndjson", v1::FILE_FORMAT_JSONL},
                                                                  {".json", v1::FILE_FORMAT_JSONL},
                                                                  {".npy", v1::FILE_FORMAT_NPY},
                                                                  {".svm", v1::FILE_FORMAT_SVMLIGHT},
                                                                  {".libsvm", v1::FILE_FORMAT_SVMLIGHT},
                                                                  {".svmlight", v1::FILE_FORMAT_SVMLIGHT},
                                                                  {".vec", v1::FILE_FORMAT_GLOVE}});
  for (const auto& [extension, format] : kExtensions) {
    if (name.ends_with(extension)) return format;
  }

  std::string_view text = input.bytes.substr(0, 1 << 16);
  TakePrefix(text, "\ufeff");
  text = Trimmed(text);
  while (text.starts_with('#')) text = Trimmed(text.substr(LineEnd(text, 0)));
  const std::string_view line = text.substr(0, LineEnd(text, 0));
  if (line.starts_with('{') || line.starts_with('[')) return v1::FILE_FORMAT_JSONL;
  if (IsSvmlightLine(line)) return v1::FILE_FORMAT_SVMLIGHT;
  return IsGloveLine(line) ? v1::FILE_FORMAT_GLOVE : v1::FILE_FORMAT_CSV;
}

absl::Status RefuseForeignFormat(const Input& input) {
  constexpr auto kForeign = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"PK\x03\x04", "a zip archive, such as a workbook or .npz"},
       {"\xd0\xcf\x11\xe0", "an Excel workbook"},
       {"PAR1\x15", "a Parquet file"},
       {"\x89HDF", "an HDF5 file"}});
  for (const auto& [magic, what] : kForeign) {
    if (!input.bytes.starts_with(magic)) continue;
    return absl::InvalidArgumentError(
        fmt::format("{} is {}. Save it as CSV, JSON Lines, .npy or svmlight.", input.name, what));
  }
  const std::string_view start = input.bytes.substr(0, 64);
  if (!start.starts_with(kNpyMagic) && !start.empty() && std::ranges::count(start, '\0') * 3 >= std::ssize(start)) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not UTF-8 text. If it is text, name its encoding, as in --encoding utf-16le.", input.name));
  }
  return absl::OkStatus();
}

}  // namespace

OpenedSource OpenFile(const Input& input) {
  if (input.bytes.empty()) return NoRowsError(input);
  RETURN_IF_ERROR(RefuseForeignFormat(input));
  switch (FormatOf(input)) {
    case v1::FILE_FORMAT_CSV:
      return HoldsTextLines(input) ? OpenTextLines(input) : OpenCsv(input);
    case v1::FILE_FORMAT_JSONL:
      return OpenJsonLines(input);
    case v1::FILE_FORMAT_NPY:
      return OpenNpy(input);
    case v1::FILE_FORMAT_SVMLIGHT:
      return OpenSvmlight(input);
    case v1::FILE_FORMAT_GLOVE:
      return OpenGlove(input);
    default:
      return absl::InvalidArgumentError("--format takes csv, jsonl, npy, svmlight or glove.");
  }
}

}  // namespace akin
