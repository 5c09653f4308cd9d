#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <cmath>

#include "server/engine/core/random.h"
#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

// Seed 0 writes enough rows for several chunks.
class RoundTrip : public DatasetTest, public testing::WithParamInterface<int> {
 protected:
  double RandomNumber() {
    const double number = random.Normal() * std::pow(10, random.Below(40) - 20);
    return GetParam() % 3 == 0 ? std::round(random.Normal() * 1e5) / 100 : number;
  }

  std::string RandomText() {
    constexpr auto kPieces =
        std::to_array<std::string_view>({"ab", " ", ",", ";", "\t", "\"", "\n", "é", "猫", "\\", "1"});
    std::string text = "x";
    for (std::int64_t i = random.Below(12); i > 0; --i) text += kPieces[random.Below(kPieces.size())];
    return text + "y";
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  const RowIndex rows = GetParam() == 0 ? 60'000 : 2 + random.Below(200);
  std::vector<double> numbers;
  std::vector<std::string> texts;
  const std::string as_text = R"( columns { name: "t" type: COLUMN_TYPE_TEXT })";
};

TEST_P(RoundTrip, Csv) {
  const char delimiter = ",;\t|"[GetParam() % 4];
  const std::string_view line_end = std::array{"\n", "\r\n", "\r"}[random.Below(3)];
  std::vector<std::string> cells;
  std::string file = fmt::format("t{0}x{0}u{1}", delimiter, line_end);
  for (RowIndex row = 0; row < rows; ++row) {
    const std::string quoted = absl::StrReplaceAll(texts.emplace_back(RandomText()), {{"\"", "\"\""}});
    std::string& cell = cells.emplace_back(fmt::format("{}", numbers.emplace_back(RandomNumber())));
    if (delimiter == ';') std::ranges::replace(cell, '.', ',');
    file += fmt::format("\"{1}\"{0}{2}{0}\"{1}\"{3}", delimiter, quoted, cell, line_end);
  }
  const TablePointer table = Read(file, as_text);
  EXPECT_EQ(Strings(*table, "t"), texts);
  EXPECT_EQ(Numbers(*table, "x"), numbers);
  EXPECT_EQ(Strings(*table, "x"), cells);
}

TEST_P(RoundTrip, DecimalsOfEveryLengthMatchStrtod) {
  std::string file = "x\n";
  for (int row = 0; row < 2000; ++row) {
    const double size = std::pow(10, random.Below(8) - 2);
    file +=
        texts.emplace_back(fmt::format("{:.{}f}", random.Normal() * size, random.Below(3 + (3 * GetParam())))) + "\n";
    numbers.push_back(std::stod(texts.back()));
  }
  const TablePointer table = Read(file);
  EXPECT_EQ(Numbers(*table, "x"), numbers);
  EXPECT_EQ(Strings(*table, "x"), texts);
}

TEST_P(RoundTrip, JsonLines) {
  std::string file;
  for (RowIndex row = 0; row < rows; ++row) {
    const std::string text = absl::Utf8SafeCEscape(texts.emplace_back(RandomText()));
    numbers.insert(numbers.end(), {RandomNumber(), RandomNumber()});
    const std::string vector = fmt::format("\"v\": [{}, {}]", numbers[2 * row], numbers.back());
    file += row % 2 == 0 ? fmt::format("{{\"t\": \"{}\", {}}}\n", text, vector)
                         : fmt::format("{{{}, \"t\": \"{}\"}}\n", vector, text);
  }
  const TablePointer table = Read(file, as_text);
  EXPECT_EQ(Strings(*table, "t"), texts);
  EXPECT_EQ(Numbers(*table, "v"), numbers);
}

TEST_P(RoundTrip, Npy) {
  Matrix matrix(rows, 3 + random.Below(4));
  for (double& value : matrix.reshaped<Eigen::RowMajor>()) value = numbers.emplace_back(RandomNumber());
  const std::string shape = fmt::format("({}, {})", rows, matrix.cols());
  const auto by_column = matrix.reshaped<Eigen::ColMajor>();
  EXPECT_EQ(Numbers(*Read(Npy("<f8", shape, RawBytes(numbers))), "values"), numbers);
  EXPECT_EQ(
      Numbers(*Read(Npy("<f8", shape, RawBytes(std::vector(by_column.begin(), by_column.end())), true)), "values"),
      numbers);
}

TEST_P(RoundTrip, Svmlight) {
  SparseRows expected;
  std::string file;
  for (RowIndex row = 0; row < rows; ++row) {
    file += texts.emplace_back(std::to_string(random.Below(5)));
    for (const RowIndex column : random.Sample(1000, row == 0 ? 1 : random.Below(6))) {
      expected.columns.push_back(static_cast<int>(column));
      file += fmt::format(" {}:{}", column, expected.values.emplace_back(1 + random.Uniform()));
    }
    expected.starts.push_back(std::ssize(expected.columns));
    file += '\n';
  }
  const TablePointer table = Read(file);
  const SparseRows read = table->ReadSparse(1, {0, rows});
  EXPECT_EQ(read.starts, expected.starts);
  EXPECT_EQ(read.columns, expected.columns);
  EXPECT_EQ(read.values, expected.values);
  EXPECT_EQ(Strings(*table, "label"), texts);
}

TEST_P(RoundTrip, Glove) {
  std::string file;
  for (RowIndex row = 0; row < std::min<RowIndex>(rows, 20'000); ++row) {
    file += texts.emplace_back(absl::StrReplaceAll(RandomText(), {{" ", ""}, {"\t", ""}, {"\n", ""}}));
    for (int i = 0; i < 10; ++i) file += fmt::format(" {}", numbers.emplace_back(RandomNumber()));
    file += '\n';
  }
  const TablePointer table = Read(file);
  EXPECT_EQ(Strings(*table, "word"), texts);
  EXPECT_EQ(Numbers(*table, "vector"), numbers);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTrip, testing::Range(0, 6));

}  // namespace
}  // namespace akin
