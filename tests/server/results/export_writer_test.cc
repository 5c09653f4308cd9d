#include "server/results/export_writer.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/status.h"

namespace akin {
namespace {

std::string Exported(v1::ExportFormat format, const std::function<void(ExportWriter&)>& write_cell) {
  std::string file;
  const auto send = [&](const v1::ExportChunk& chunk) {
    file += chunk.data();
    return absl::OkStatus();
  };
  ExportWriter writer(format, {"a"}, send);
  write_cell(writer);
  Must(writer.EndRow());
  Must(writer.Finish());
  return file;
}

std::string CsvCell(std::string_view text) {
  const std::string file = Exported(v1::EXPORT_FORMAT_CSV, [&](ExportWriter& writer) { writer.Text(text); });
  return file.substr(2, file.size() - 3);
}

TEST(ExportWriterTest, FormulasStayTextInASpreadsheet) {
  for (const std::string formula : {"=1+1", "+1+1", "-1+1", "@SUM(A1)", "-A1", " =1", "-1e1+1", "-E1", "+"}) {
    EXPECT_EQ(CsvCell(formula), formula == "+" ? "+" : "'" + formula);
  }
  EXPECT_EQ(CsvCell("x;=1"), "\"x;=1\"");
  EXPECT_EQ(CsvCell("\t=1"), "\"'\t=1\"");
}

TEST(ExportWriterTest, SignedNumbersStayNumbers) {
  for (const std::string number : {"-1", "+2.5", "-1e-5", "-.5", "-"}) EXPECT_EQ(CsvCell(number), number);
}

TEST(ExportWriterTest, CsvQuotesAsRfc4180Does) { EXPECT_EQ(CsvCell("a \"b\",\nc"), "\"a \"\"b\"\",\nc\""); }

TEST(ExportWriterTest, JsonEscapesTextAndHasNullForMissing) {
  EXPECT_EQ(Exported(v1::EXPORT_FORMAT_JSONL, [](ExportWriter& writer) { writer.Text("=\"\\\né"); }),
            R"({"a":"=\"\\\né"})"
            "\n");
  EXPECT_EQ(Exported(v1::EXPORT_FORMAT_JSONL, [](ExportWriter& writer) { writer.Number(std::nan("")); }),
            "{\"a\":null}\n");
}

TEST(ExportWriterTest, FloatsHaveUpToFourDecimals) {
  for (const auto& [value, cell] : {std::pair(0.5F, "0.5"),
                                    {1.0F, "1"},
                                    {-0.03126F, "-0.0313"},
                                    {1e-4F, "0.0001"},
                                    {-1e-6F, "0"},
                                    {120.0F, "120"}}) {
    EXPECT_EQ(Exported(v1::EXPORT_FORMAT_CSV, [value](ExportWriter& writer) { writer.Number(value); }),
              std::string("a\n") + cell + "\n");
  }
}

TEST(ExportWriterTest, RowsWrittenInPartsComeOnceAndInOrderWhateverTheirLengths) {
  constexpr RowIndex kRows = 60'000;
  const auto text_of = [](RowIndex row) {
    return std::to_string(row) + std::string(row >= 30'000 && row < 30'040 ? 300'000 : 0, 'x');
  };
  std::string file;
  const auto send = [&](const v1::ExportChunk& chunk) {
    file += chunk.data();
    return absl::OkStatus();
  };
  Must(ExportWriter(v1::EXPORT_FORMAT_CSV, {"a"}, send).WriteRows(kRows, [&](RowRange range, ExportWriter& part) {
    RowIndex count = 0;
    for (; count < range.count && !part.full(); ++count) {
      part.Text(text_of(range.first + count));
      Must(part.EndRow());
    }
    return count;
  }));
  std::string expected = "a\n";
  for (RowIndex row = 0; row < kRows; ++row) expected += text_of(row) + "\n";
  EXPECT_TRUE(file == expected);
}

}  // namespace
}  // namespace akin
