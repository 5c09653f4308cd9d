#include <zlib.h>

#include <cmath>
#include <limits>

#include "server/datasets/readers/decoding.h"
#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using Formats = DatasetTest;

std::string Gzip(std::string bytes) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

TEST_F(Formats, NpyOfEveryDtypeAndOrderGivesTheSameMatrix) {
  for (const std::string& file : {
           Npy("<f4", "(2, 3)", RawBytes<float>({1, 2, 3, 4, 5, 6})),
           Npy("<f8", "(2, 3)", RawBytes<double>({1, 4, 2, 5, 3, 6}), true),
           Npy("<f2", "(2, 3)", RawBytes<std::uint16_t>({0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600})),
           Npy(">i2", "(2, 3)", RawBytes<std::uint8_t>({0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6})),
           Npy("<i8", "(2, 1, 3)", RawBytes<std::int64_t>({1, 2, 3, 4, 5, 6})),
           Gzip(Npy("|u1", "(2, 3)", "\1\2\3\4\5\6")),
       }) {
    const TablePointer table = Read(file);
    EXPECT_EQ(table->rows(), 2);
    EXPECT_TRUE(table->columns()[0].complete);
    EXPECT_THAT(Numbers(*table, "values"), ElementsAre(1, 2, 3, 4, 5, 6));
  }
}

TEST_F(Formats, FloatMatrixIsStoredOnceAndViewedInPlace) {
  std::vector<float> values(1 << 20, 0.1F);
  values.back() = std::nanf("");
  const TablePointer table = Read(Npy("<f4", "(262144, 4)", RawBytes(values)));
  EXPECT_LT(table->dataset().size_bytes(), (4 << 20) + 256);
  EXPECT_EQ(table->dataset().columns(0).missing_count(), 1);
  EXPECT_EQ(table->ViewFloats(0, {1, 262143})->coeff(262142, 2), 0.1F);
  EXPECT_EQ(table->ReadRow(0, std::vector{0}).cells(0).text(), "[0.1, 0.1, 0.1, 0.1]");
}

TEST_F(Formats, BadNpyIsRefused) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_THAT(Upload(Npy("<f4", "(2, 2)", RawBytes<float>({1, 2, 3, kInfinity}))),
              FailsWith(kInvalid, "row 1, column 1: the value is infinite"));
  EXPECT_THAT(Upload(Npy("<f4", "(2, 2)", RawBytes<float>({1, 2, 3}))), FailsWith(kInvalid, "holds 1 of its 2 rows"));
  EXPECT_THAT(Upload(Npy("<f4", "(0, 2)", "")), FailsWith(kInvalid, "has no rows"));
  EXPECT_THAT(Upload(Npy("|O", "(1,)", "pickle")), FailsWith(kInvalid, "has the dtype '|O'"));
  EXPECT_THAT(Upload(Npy("<f4", "(1, 99999999999)", "")), FailsWith(kPastLimit, "limit of 16777216 columns"));
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
}

TEST_F(Formats, JsonLinesTakeAnyKeyOrderNestingAndGaps) {
  const TablePointer table = Read(R"({"id": 9007199254740993, "user": {"age": 31}, "v": [1, "0.1"], "tags": ["a", "b"]}

{"v": [NaN, 2], "id": 2, "user": {"age": "45"}, "late": true}
{"id": 3, "user": {"age": NaN}, "v": null})");
  EXPECT_EQ(Schema(*table),
            "id:ID:ID user.age:NUMBER:FEATURE v:EMBEDDING:FEATURE tags:CATEGORY:FEATURE late:CATEGORY:FEATURE");
  EXPECT_THAT(Strings(*table, "id"), ElementsAre("9007199254740993", "2", "3"));
  EXPECT_THAT(Numbers(*table, "user.age"), ElementsAre(31, 45, IsNan()));
  EXPECT_THAT(Numbers(*table, "v"), ElementsAre(1, 0.1, IsNan(), 2, IsNan(), IsNan()));
  EXPECT_THAT(Strings(*table, "tags"), ElementsAre("a, b", "", ""));
  EXPECT_THAT(table->shown_columns(), ElementsAre(0, 1, 3, 4));
}

TEST_F(Formats, BadJsonLinesAreRefused) {
  EXPECT_THAT(Upload("{\"x\": 1}\n{\"x\": 2,}\n"), FailsWith(kInvalid, "line 2"));
  EXPECT_THAT(Upload("{\"x\": 1, \"x\": 2}\n"), FailsWith(kInvalid, "comes twice"));
  EXPECT_THAT(Upload("{\"x\": Infinity}\n"), FailsWith(kInvalid, "is infinite"));
  EXPECT_THAT(Upload("{\"v\": [1, 2]}\n{\"v\": [1, 2, 3]}\n"),
              FailsWith(kInvalid, "has 3 numbers, where 2 are expected"));
  EXPECT_THAT(Upload("[{\"x\": 1}, {\"x\": 2}]"), FailsWith(kInvalid, "one JSON array"));
  EXPECT_THAT(Upload("{\"x\":" + std::string(100, '[') + std::string(100, ']') + "}"),
              FailsWith(kPastLimit, "nested deeper"));
}

TEST_F(Formats, SvmlightStaysSparseAndItsLabelIsNoFeature) {
  const TablePointer table = Read("# made by hand\n+1 qid:3 7:0.5 2:1 # first\n-1\n+1 1000000:2\n");
  EXPECT_EQ(Schema(*table), "label:CATEGORY:LABEL values:NUMBER:FEATURE");
  EXPECT_EQ(table->columns()[1].width, 1'000'001);
  const SparseRows rows = table->ReadSparse(1, {0, 3});
  EXPECT_THAT(rows.starts, ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(rows.columns, ElementsAre(2, 7, 1'000'000));
  EXPECT_THAT(rows.values, ElementsAre(1, 0.5, 2));
  EXPECT_THAT(Strings(*table, "label"), ElementsAre("+1", "-1", "+1"));
  EXPECT_THAT(Upload("1 1:2\n1 3:x\n"), FailsWith(kInvalid, "line 2: \"3:x\" is not INDEX:NUMBER"));
  EXPECT_THAT(Upload("1 1:2 1:3\n"), FailsWith(kInvalid, "index 1 comes twice"));
  EXPECT_THAT(Upload("1 4000000000:2\n"), FailsWith(kPastLimit, "past the limit"));
}

TEST_F(Formats, GloveKeepsEveryWord) {
  const std::string glove = Options("format: FILE_FORMAT_GLOVE");
  const TablePointer table = Read("4 2\nnull 0.5 1\n\" 2 3\n. . . 4 5\n2009 6 7 \n", glove);
  EXPECT_THAT(Strings(*table, "word"), ElementsAre("null", "\"", ". . .", "2009"));
  EXPECT_THAT(Numbers(*table, "vector"), ElementsAre(0.5, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(Upload("a 1 2\nb 1\n", glove), FailsWith(kInvalid, "line 2: a word and 2 numbers are expected"));
  EXPECT_THAT(Upload("a 1 2\nb 1 2 3\n", glove), FailsWith(kInvalid, "line 2: there are more than the 2 numbers"));
}

TEST_F(Formats, GzipIsWholeOrRefused) {
  const std::string file = Gzip("x\n1\n") + Gzip("5\n");
  EXPECT_THAT(Numbers(*Read(file), "x"), ElementsAre(1, 5));
  EXPECT_THAT(Upload(file.substr(0, file.size() - 3)), FailsWith(kInvalid, "cut short"));
  EXPECT_THAT(Upload(file + "junk"), FailsWith(kInvalid, "damaged"));
}

TEST_F(Formats, GzipStopsExpandingAtItsLimit) {
  const std::string file = Gzip(std::string(8 << 20, '1'));
  std::string decoded;
  EXPECT_THAT(Decode({"bomb.gz", file}, 2 << 20, [&](Decoder decode) { return decode(AppendingTo(decoded)); }),
              FailsWith(kPastLimit, "bomb.gz expands past the limit of 2 MiB"));
  EXPECT_LE(decoded.size(), 2 << 20);
}

TEST_F(Formats, TypedRowsComeAsRecordsOrMatrices) {
  const TablePointer records = Open(UploadRows(
      {R"(column_names: ["x", "kind", "v"] records { values { number: 0.1 } values { text: "a" } values { vector { values: [1, 2] } } })",
       "records { values {} values { text: 'b' } values { vector { values: [3, 4] } } }"}));
  EXPECT_EQ(Schema(*records), "x:NUMBER:FEATURE kind:CATEGORY:FEATURE v:EMBEDDING:FEATURE");
  EXPECT_THAT(Numbers(*records, "x"), ElementsAre(0.1, IsNan()));

  const TablePointer dense =
      Open(UploadRows({"dense { column_count: 2 doubles: [0.1, 2] }", "dense { column_count: 2 doubles: [3, 4] }"}));
  EXPECT_THAT(Numbers(*dense, "values"), ElementsAre(0.1, 2, 3, 4));

  const TablePointer sparse = Open(UploadRows({"sparse { column_count: 3 row_sizes: [0, 1] columns: 1 values: 7 }"}));
  EXPECT_TRUE(sparse->columns()[0].sparse);
  EXPECT_THAT(Numbers(*sparse, "values"), ElementsAre(0, 0, 0, 0, 7, 0));
}

TEST_F(Formats, BadTypedRowsAreRefused) {
  for (const auto& [rows, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{}, "has no rows"},
           {{"column_names: ['x', 'y'] records { values { number: 1 } }"}, "row 0: the row has 1 values"},
           {{"records { values { number: inf } }"}, "is infinite"},
           {{"dense { column_count: 2 floats: [1, 2, 3] }"}, "Send whole rows"},
           {{"dense { floats: 1 }"}, "no columns"},
           {{"dense { column_count: 1 floats: 1 }", "dense { column_count: 1 doubles: 1 }"}, "differ in kind or width"},
           {{"sparse { column_count: 2 row_sizes: 2 columns: 0 values: 1 }"}, "row_sizes add up to"},
           {{"sparse { column_count: 2 row_sizes: 1 columns: 2 values: 1 }"}, "an entry in column 2"},
       }) {
    EXPECT_THAT(UploadRows(rows), FailsWith(kInvalid, message));
  }
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
}

using TextLines = DatasetTest;

constexpr std::string_view kNotes = "\"Unclosed parcel at the door\nLate, wet, and open\n\nWrong size; sent back\r\n";

TEST_F(TextLines, EachLineOfATextFileIsOneTextWithItsCommasAndQuotes) {
  const TablePointer table = Read(std::string(kNotes), "parts { file_name: 'notes.txt' }");
  EXPECT_THAT(Strings(*table, "text"),
              testing::ElementsAre("\"Unclosed parcel at the door", "Late, wet, and open", "Wrong size; sent back"));
  EXPECT_THAT(table->dataset().notes(), testing::Contains(testing::HasSubstr("1 empty row")));
}

TEST_F(TextLines, NoBreakSpacesAndACapitalExtensionLoseNoLine) {
  EXPECT_EQ(Read("Late\u00a0and\u00a0wet\nSent\u00a0it\u00a0back\n", "parts { file_name: 'NOTES.TXT' }")->rows(), 2);
}

TEST_F(TextLines, AppendedLinesAreReadAsTheFirstWere) {
  const std::string named = "parts { file_name: 'notes.txt' }";
  Must(Upload(std::string(kNotes), named));
  EXPECT_EQ(Strings(*Read("Fine, thanks\n", named + " append_to: 'datasets/1'"), "text").back(), "Fine, thanks");

  const std::string headed = "What went wrong\nIt came late again\n";
  Must(Upload(headed, "parts { file_name: 'notes.txt' options { header: true } }"));
  EXPECT_EQ(Read(headed, named + " append_to: 'datasets/2'")->rows(), 2);
}

TEST_F(TextLines, ATableInATextFileStaysATable) {
  for (const std::string file : {"x,y\n1,2\n3,5\n", "x y\n1 2\n3 5\n", "Sales of the year\n\nx, y\n1, 2\n3, 5\n",
                                 "the note of it\ty\nlate and wet again\t2\nsent it back today\t5\n"}) {
    const bool has_header = file.starts_with("the");
    const TablePointer table =
        Read(file, fmt::format("parts {{ file_name: 'rows.txt' {} }}", has_header ? "options { header: true }" : ""));
    EXPECT_THAT(Numbers(*table, "y"), testing::ElementsAre(2, 5)) << file;
  }
  const TablePointer headed = Read("note\nlate and wet again\nsent it back today\n", "parts { file_name: 'a.txt' }");
  EXPECT_EQ(Strings(*headed, "note").size(), 2);
}

}  // namespace
}  // namespace akin
