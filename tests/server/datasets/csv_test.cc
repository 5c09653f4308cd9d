#include <cmath>

#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

using testing::ElementsAre;
using Csv = DatasetTest;

TEST_F(Csv, FilesAsPeopleSaveThemGiveTheCleanResult) {
  for (const std::string file : {
           "city,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "\ufeffcity,price,n\r\nOslo,1234.5,3\r\nRome,-2,4\r\nOslo,0.25,9",
           "city,price,n\rOslo,1234.5,3\rRome,-2,4\rOslo,0.25,9\r",
           "city;price;n\nOslo;1.234,5;3\nRome;-2;4\nOslo;0,25;9\n",
           "sep=;\ncity;price;n\nOslo;1\u00a0234,5;3\nRome;\u22122;4\nOslo;0,25;9\n",
           "city\tprice\tn\nOslo\t1,234.5\t3\nRome\t(2)\t4\nOslo\t.25\t+9\n",
           "city|price|n\nOslo|$1,234.50|3\nRome|-$2|4\nOslo|$0.25|9\n",
           "city price  n\n Oslo 1234.5 3\nRome\t-2 4 \nOslo 0.25 9\n",
           "\"city\", \"price\", \"n\"\n\"Oslo\", \"1,234.5\", \"3\"\n Rome , -2 , 4\nOslo,2.5E-1,9.0\n",
           "city,price,n,\nOslo,1234.5,3,\n\n  \nRome,-2,4,\n,,,\nOslo,0.25,9,\n,,,\n",
           "Sales report,,\n,,\ncity,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "Sales report\nYear,2024\ncity,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "# Exported: today\n# Source: a, b\ncity,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "city,price,n\n,EUR,-\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "Place,Figures,\ncity,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\n",
           "city,price,n\nOslo,1234.5,3\nRome,-2,4\nOslo,0.25,9\nTotal,1232.75,16\n",
           "city,price,n\nOslo,1234.5 kg,3\nRome,-2 kg,4\nOslo,0.25 kg,9\n",
       }) {
    SCOPED_TRACE(file);
    const TablePointer table = Read(file);
    ASSERT_EQ(Schema(*table), "city:CATEGORY:FEATURE price:NUMBER:FEATURE n:NUMBER:FEATURE");
    EXPECT_THAT(Strings(*table, "city"), ElementsAre("Oslo", "Rome", "Oslo"));
    EXPECT_THAT(Numbers(*table, "price"), ElementsAre(1234.5, -2, 0.25));
    EXPECT_THAT(Numbers(*table, "n"), ElementsAre(3, 4, 9));
  }
}

TEST_F(Csv, AFirstRowOfValuesIsKept) {
  EXPECT_THAT(Numbers(*Read("5.1,3.5,setosa\n4.9,3,setosa\n"), "column1"), ElementsAre(5.1, 4.9));
  EXPECT_THAT(Numbers(*Read("1,5;2,5\n3,5;4,5\n"), "column2"), ElementsAre(2.5, 4.5));
  EXPECT_THAT(Numbers(*Read("# note\n1e0 2e0\n3e0 4e0\n", Options("skip_lines: 1")), "column2"), ElementsAre(2, 4));
  EXPECT_THAT(Numbers(*Read("7\n8\n5\n"), "column1"), ElementsAre(7, 8, 5));
  EXPECT_EQ(Read("a,,\nb,1,2\nc,3,4\n", Options("header: false"))->rows(), 3);
}

TEST_F(Csv, NumbersAboveColumnsCanBeAHeader) {
  EXPECT_THAT(Numbers(*Read("0,1\n0.5,2.5\n1.5,3\n"), "1"), ElementsAre(2.5, 3));
  EXPECT_THAT(Numbers(*Read("# x y\n0.5 2.5\n1.5 3\n"), "y"), ElementsAre(2.5, 3));
  const std::string years = "country,2019,2020\nChad,5,4\nPeru,7,6\n";
  EXPECT_THAT(Upload(years), FailsWith(kInvalid, "line 1: this may be the header or the first row. Pass --header"));
  EXPECT_THAT(Numbers(*Read(years, Options("header: true")), "2020"), ElementsAre(4, 6));
}

TEST_F(Csv, AHeaderIsNotTakenForATitle) {
  EXPECT_THAT(Strings(*Read("#key,name\nk,Ann\nl,Bob\n"), "name"), ElementsAre("Ann", "Bob"));
  EXPECT_THAT(Strings(*Read(",name\nk,Ann\nl,Bob\n"), "name"), ElementsAre("Ann", "Bob"));
  EXPECT_THAT(Numbers(*Read(",x\r\r\n0,5\r\r\n1,3\r\r\n"), "x"), ElementsAre(5, 3));
}

TEST_F(Csv, ARowCalledTotalStaysUnlessItHoldsTheSum) {
  EXPECT_EQ(Read("company,revenue\nShell,380\nBP,240\nTotal,260\n")->rows(), 3);
}

TEST_F(Csv, ATotalThatDwarfsTheRowsButIsNotTheirSumIsRefused) {
  EXPECT_THAT(Upload("n,x\na,5.5\nb,4\nc,6\nTotal,15\n"),
              FailsWith(kInvalid, "line 5: this looks like a row of totals"));
  EXPECT_EQ(Read("n,x\na,5.5\nb,4\nTotal,15\nc,6\n")->rows(), 4);
}

TEST_F(Csv, ASentenceIsNotTakenForAHeader) {
  const std::string lines = "the printer is broken\ncannot log in\n";
  EXPECT_THAT(Upload(lines), FailsWith(kInvalid, "line 1: this may be the header or the first row"));
  EXPECT_THAT(Upload("ann,the printer is broken\nbob,cannot log in\n"), FailsWith(kInvalid, "Pass --header"));
  EXPECT_EQ(Read(lines, Options("header: false"))->rows(), 2);
  EXPECT_EQ(Read("ticket text\n" + lines)->rows(), 2);
  EXPECT_EQ(Read("name,What went wrong today?\nbob,cannot log in\n")->rows(), 1);
}

TEST_F(Csv, EmptyRowsAreCountedInANoteAndInAJoinsError) {
  const std::string file = "x,y\n1,1\n,\n3,3\n\n9,9\n";
  EXPECT_THAT(Must(Upload(file, R"(parts { file_name: "gap.csv" })")).notes(),
              ElementsAre("gap.csv: 1 empty row left out."));
  EXPECT_THAT(Must(Upload("x\n5\n\n\n2\n")).notes(), ElementsAre(testing::EndsWith("2 empty rows left out.")));
  EXPECT_THAT(Send(MessagesOf({file, "z\n5\n2\n7\n4\n"}, "parts {} parts {}")),
              FailsWith(kInvalid, "has 3 rows (1 empty row left out), but"));
}

TEST_F(Csv, TimesAreReadAsSeconds) {
  const TablePointer table = Read("a,b,c,d\n16:10,3:48:00,4:10 PM,1:30.5\n0:05,100:00:01.5,12:01 AM,0:09.25\n");
  EXPECT_THAT(Numbers(*table, "a"), ElementsAre(58200, 300));
  EXPECT_THAT(Numbers(*table, "b"), ElementsAre(13680, 360001.5));
  EXPECT_THAT(Numbers(*table, "c"), ElementsAre(58200, 60));
  EXPECT_THAT(Numbers(*table, "d"), ElementsAre(90.5, 9.25));
  EXPECT_THAT(Strings(*table, "a"), ElementsAre("16:10", "0:05"));
  EXPECT_THAT(Upload("t\n1:02:10\n59:30\n"), FailsWith(kInvalid, R"("59:30" is not a number in h:mm:ss)"));
  EXPECT_EQ(Schema(*Read("ratio\n16:9\n4:3\n")), "ratio:CATEGORY:FEATURE");
  EXPECT_THAT(Numbers(*Read("shop,09:00,10:00\na,5,2\nb,3,7\n"), "10:00"), ElementsAre(2, 7));
}

TEST_F(Csv, QuotedCellsKeepDelimitersQuotesAndLineBreaks) {
  const TablePointer table = Read("t,x\r\n\"a, \"\"b\"\"\r\nc\",1\r\n5\" pipe,2\r\n\"Hi\" she said,7\r\n");
  EXPECT_THAT(Strings(*table, "t"), ElementsAre("a, \"b\"\nc", "5\" pipe", "\"Hi\" she said"));
}

TEST_F(Csv, BadFilesAreRefusedWithThePlaceAndStoreNothing) {
  const std::string named = R"(parts { file_name: "sales.csv" })";
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "sales.csv has no rows"},
           {"\n\n", "sales.csv has no rows"},
           {"a,b\n", "sales.csv has no rows"},
           {"a,b\n1,2\n3\n5,6\n", "sales.csv line 3: the row has 1 cell, but the header has 2"},
           {"a,b\n1,2\n3,4,5\n", "line 3: the row has 3 cells"},
           {"a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 cells"},
           {"x\n1,5\n2,5\n3,5\n", "line 2: the row has 2 cells"},
           {"a,b\n1,2\n3,-inf\n", R"(line 3, column "b": "-inf" is infinite)"},
           {"a,b\n1,2\n3,1e999\n", "is infinite"},
           {"t,x\n\"two\nlines\",1\nb,2\n\"open,3\nc,4\n", "line 5: a quote opens a cell and is not closed"},
           {"a;price\n1;2,5\n2;3,5\n5;12,5O\n",
            R"(line 4, column "price": "12,5O" is not a number. Fix the cell, or pass --ignore price)"},
           {"a,b\n1,2\n7,3\n4,\x1b[2J\n", "\"\\u001b[2J\" is not a number"},
           {"a,b\n1,2 kg\n7,3.5 kg\n4,900 g\n", "\"900 g\" is not a number in kg"},
           {"a;b\n1;2,5\n7;3,5\n4;1.25\n", "\"1.25\" is not a number with a decimal comma"},
           {"a,b\ncaf\xe9,1\n", "line 2: the text is not UTF-8"},
           {"PK\x03\x04zip", "is a zip archive"},
       }) {
    EXPECT_THAT(Upload(file, named), FailsWith(kInvalid, message)) << file;
  }
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
  EXPECT_EQ(Must(datasets->List({})).datasets_size(), 0);
}

TEST_F(Csv, AnAmbiguousNumberNeedsAnOptionOrOtherEvidence) {
  const std::string file = "a;b\n1.234;5\n2.500;3\n";
  EXPECT_THAT(Upload(file), FailsWith(kInvalid, "\"1.234\" may be 1.234 or 1234. Pass --decimal"));
  EXPECT_THAT(Numbers(*Read(file, Options("decimal_mark: DECIMAL_MARK_POINT")), "a"), ElementsAre(1.234, 2.5));
  EXPECT_THAT(Numbers(*Read(file, Options("decimal_mark: DECIMAL_MARK_COMMA")), "a"), ElementsAre(1234, 2500));
  EXPECT_THAT(Numbers(*Read("a;b\n1.234;5,5\n2.500;3\n"), "a"), ElementsAre(1234, 2500));
}

TEST_F(Csv, DatesInEverySpellingGiveTheSameInstant) {
  // date -u -d 2024-01-31 +%s
  for (const std::string date : {"2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024",
                                 "31-Jan-24", "\"January 31, 2024\"", "2024-01-31T05:30:00+05:30",
                                 "2024-01-30 19:00:00.000-0500", "1/31/2024 12:00 AM", "2024-01-31T00:00:00Z"}) {
    EXPECT_THAT(Numbers(*Read("when,x\n" + date + ",1\n"), "when"), ElementsAre(1706659200)) << date;
  }
  const std::string file = "when,x\n01/02/2024,1\n";
  EXPECT_THAT(Upload(file), FailsWith(kInvalid, "may be either of two dates. Pass --date-order"));
  EXPECT_THAT(Numbers(*Read(file, Options("date_order: DATE_ORDER_DMY")), "when"), ElementsAre(1706745600));
  EXPECT_THAT(Numbers(*Read(file + "01/31/2024,5\n"), "when"), ElementsAre(1704153600, 1706659200));
  EXPECT_THAT(Upload("when,x\n24-01-31,1\n"), FailsWith(kInvalid, "--date-order"));
  EXPECT_THAT(Upload("when,x\n2023-02-28,1\n2023-02-27,1\n2023-02-29,2\n"), FailsWith(kInvalid, "is not a date"));
}

TEST_F(Csv, SpellingsOfMissingAreCountedAndKept) {
  const TablePointer table =
      Read("x,kind\n1.5,None\nn/a,NA\n#DIV/0!,b\n,b\n-999,b\n", Options(R"(missing_values: "-999")"));
  EXPECT_EQ(table->dataset().columns(0).missing_count(), 4);
  EXPECT_FALSE(table->columns()[0].complete);
  EXPECT_TRUE(std::isnan(Numbers(*table, "x")[4]));
  EXPECT_THAT(Strings(*table, "kind"), ElementsAre("None", "", "b", "b", "b"));
  const v1::Cell cell = table->ReadRow(2, std::vector{0}).cells(0);
  EXPECT_EQ(cell.text(), "#DIV/0!");
  EXPECT_TRUE(cell.missing());
}

TEST_F(Csv, NumbersKeepTheirPrecisionAndSpelling) {
  const std::vector<std::string> cells = {"1.50",
                                          "1700000000.123456",
                                          "7e-05",
                                          "1.000000000000000000e+00",
                                          "-0.0",
                                          "007",
                                          "0.30000000000000004",
                                          "12345678901234567890",
                                          "1E3",
                                          "2830.0",
                                          "5."};
  std::string file = "x\n";
  for (const std::string& cell : cells) file += cell + "\n";
  const TablePointer table = Read(file);
  EXPECT_EQ(Strings(*table, "x"), cells);
  for (size_t i = 0; i < cells.size(); ++i) EXPECT_EQ(Numbers(*table, "x")[i], std::stod(cells[i]));
}

TEST_F(Csv, OtherEncodingsNeedAMarkOrAnOption) {
  EXPECT_THAT(Strings(*Read("t,x\ncaf\xe9,1\n", Options(R"(encoding: "windows-1252")")), "t"), ElementsAre("café"));
  const std::u16string wide = u"\ufefft\tx\ncafe\u0301\t1\n";
  EXPECT_THAT(Strings(*Read(RawBytes(std::vector(wide.begin(), wide.end()))), "t"), ElementsAre("café"));
  EXPECT_THAT(Upload("x\n1\n", Options(R"(encoding: "../klingon")")), FailsWith(kInvalid, "is not an encoding"));
}

TEST_F(Csv, WhatComesAfterTheFirstMegabyteStillDecidesTheType) {
  std::string file = "a\tb\n";
  for (int row = 0; row < 150'000; ++row) file += "1.234\t77\n";
  EXPECT_EQ(Numbers(*Read(file), "a").front(), 1.234);
  EXPECT_EQ(Numbers(*Read(file + "2,5\t1\n"), "a").front(), 1234);
  EXPECT_THAT(Upload(file + "2\toops\n"), FailsWith(kInvalid, R"(line 150002, column "b": "oops")"));
}

TEST_F(Csv, InputPastALimitIsRefused) {
  EXPECT_THAT(Upload(std::string(70'000, ',') + "1\n"), FailsWith(kPastLimit, "limit of 65536 columns"));
  EXPECT_THAT(Upload("t,x\n" + std::string(17 << 20, 'a') + ",1\n"), FailsWith(kPastLimit, "limit of 16 MiB"));
  EXPECT_THAT(Upload(std::string(2000, 'a') + ",x\n1,2\n"), FailsWith(kPastLimit, "limit of 1024 bytes"));
  EXPECT_THAT(Upload("", "parts { size_bytes: 99000000000 }"), FailsWith(kPastLimit, "limit of 64 GiB"));
}

}  // namespace
}  // namespace akin
