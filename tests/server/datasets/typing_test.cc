#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

using testing::ElementsAre;

class Typing : public DatasetTest {
 protected:
  // The type and role of a column of `rows` cells, beside one of fractions.
  template <typename Cell>
  std::string Found(const std::string& heading, const Cell& cell, const std::string& header = "") {
    std::string file = heading + ",other\n";
    for (int row = 0; row < rows; ++row) file += fmt::format("{},{}.5\n", cell(row), row % 7);
    const std::string schema = Schema(*Read(file, header));
    const size_t start = schema.find(':') + 1;
    return schema.substr(start, schema.find(' ', start) - start);
  }

  static int Shuffled(int row) { return (row * 17) % 40; }

  int rows = 40;
};

TEST_F(Typing, RowNumbersAndIdsAreNotFeatures) {
  EXPECT_EQ(Found("n", [](int row) { return row + 1; }), "ID:ID");
  EXPECT_EQ(Found("", Shuffled), "ID:ID");
  EXPECT_EQ(Found("PassengerId", Shuffled), "ID:ID");
  EXPECT_EQ(Found("customer_id", [](int row) { return row % 3; }), "ID:IGNORED");
  EXPECT_EQ(Found("code", [](int row) { return fmt::format("TX-{}", row); }), "ID:ID");
  EXPECT_EQ(Found("label", [](int row) { return row % 3; }), "CATEGORY:LABEL");
}

TEST_F(Typing, IntegersAreFeatures) {
  EXPECT_EQ(Found("x", Shuffled), "NUMBER:FEATURE");
  EXPECT_EQ(Found("acid", Shuffled), "NUMBER:FEATURE");
  EXPECT_EQ(Found("year", [](int row) { return 1980 + row; }), "NUMBER:FEATURE");
  EXPECT_EQ(Found("index", [](int row) { return row % 5; }), "NUMBER:FEATURE");
  EXPECT_EQ(
      Found("n", [](int row) { return row; }, R"(columns { name: "n" role: COLUMN_ROLE_FEATURE })"), "NUMBER:FEATURE");
  EXPECT_EQ(Schema(*Read("x,y\n1,5\n2,3\n3,9\n")), "x:NUMBER:FEATURE y:NUMBER:FEATURE");
}

TEST_F(Typing, DistinctIntegersNamedLikeCodesAreIds) {
  const auto scattered = [](int row) { return 1000 + (row * row * 7); };
  for (const char* heading : {"Customer No.", "order_number", "SKU", "productCode", "Order#"}) {
    std::string file = fmt::format("{},x\n", heading);
    for (int row = 0; row < rows; ++row) file += fmt::format("{},0.5\n", scattered(std::max(row, 1)));
    EXPECT_EQ(Read(file)->id_column(), 0) << heading;
  }
  EXPECT_EQ(Found("casino", scattered), "NUMBER:FEATURE");
  EXPECT_EQ(Found("floor_number", [](int row) { return row % 5; }), "NUMBER:FEATURE");
  EXPECT_EQ(Found("mach_number", [](int row) { return row * 0.25; }), "NUMBER:FEATURE");
  EXPECT_EQ(Found("source_code", [](int row) { return fmt::format("int x = {} + y", row); }), "TEXT:FEATURE");
  EXPECT_EQ(Found("zip_code", [](int row) { return row == 0 ? "02134" : "90210"; }), "CATEGORY:FEATURE");
}

TEST_F(Typing, LongCodesAreIdsButTimestampsAndAmountsAreNot) {
  EXPECT_EQ(Found("x", [](int row) { return 100'000'000'003 + (Shuffled(row) * 20'000'000'011); }), "ID:ID");
  EXPECT_EQ(Found("x", [](int row) { return 1'700'000'000'000 + (row * 86'400'017LL); }), "NUMBER:FEATURE");
  EXPECT_EQ(Found("x", [](int row) { return 1'000'000'007LL * (row + 1); }), "NUMBER:FEATURE");
}

TEST_F(Typing, ARunWithNoGapsIsAnIdInAnyOrder) {
  for (const int count : {100, 200'000}) {
    rows = count;
    EXPECT_EQ(Found("ticket", [&](int row) { return 1000 + (row * 17 % rows); }), "ID:ID");
    EXPECT_EQ(Found("x", [&](int row) { return row == rows - 2 ? 1005 : 1000 + row; }), "NUMBER:FEATURE");
  }
  rows = 100;
  EXPECT_EQ(Found("built", [](int row) { return 1920 + row; }), "NUMBER:FEATURE");
  EXPECT_EQ(Found("age", [](int row) { return 5 + row; }), "NUMBER:FEATURE");
  std::string file = "x,label\n";
  for (int row = 0; row < rows; ++row) file += fmt::format("{},a\n", 1000 + row);
  EXPECT_EQ(Schema(*Read(file)), "x:NUMBER:FEATURE label:CATEGORY:LABEL");
}

TEST_F(Typing, ADatasetNeedsNoFeature) {
  EXPECT_EQ(Schema(*Read("row,label\n4,a\n9,b\n")), "row:ID:ID label:CATEGORY:LABEL");
  EXPECT_THAT(Upload("1 1:0.5\n", R"(append_to: "datasets/1" parts { file_name: "more.svm" })"),
              FailsWith(kInvalid, "has 0 features"));
}

TEST_F(Typing, WordsAreCategoriesTextOrLinks) {
  EXPECT_EQ(Found("city", [](int row) { return row % 2 == 0 ? "New York" : "Rome"; }), "CATEGORY:FEATURE");
  EXPECT_EQ(Found("zip", [](int row) { return row % 2 == 0 ? "02134" : "90210"; }), "CATEGORY:FEATURE");
  EXPECT_EQ(Found("class", [](int row) { return row % 2 == 0 ? "1st" : "2nd"; }), "CATEGORY:FEATURE");
  EXPECT_EQ(Found("body", [](int row) { return fmt::format("printer {} is on fire", row); }), "TEXT:FEATURE");
  EXPECT_EQ(Found("body", [](int row) { return fmt::format("打印机{}着火了请帮忙", row); }), "TEXT:FEATURE");
  EXPECT_EQ(Found("photo", [](int row) { return fmt::format("https://example.com/{}.jpg?w=9", row); }),
            "IMAGE_LINK:IGNORED");
  EXPECT_EQ(Found("vector", [](int row) { return fmt::format("\"[{}, 0.5]\"", row); }), "EMBEDDING:FEATURE");
  EXPECT_EQ(Found("blank", [](int) { return ""; }), "CATEGORY:IGNORED");
}

TEST_F(Typing, TheWaysOutOfAStrayCellWork) {
  const auto stray = [](int row) { return row == 9 ? "many" : "3"; };
  EXPECT_EQ(Found("n", stray, R"(columns { name: "n" role: COLUMN_ROLE_IGNORED })"), "TEXT:IGNORED");
  EXPECT_EQ(Found("n", stray, R"(columns { name: "n" type: COLUMN_TYPE_CATEGORY })"), "CATEGORY:FEATURE");
}

TEST_F(Typing, OptionsSetRolesAndWhatIsShown) {
  const TablePointer table = Read("key,kind,w,x,x\n7,a,2,1.5,3\n3,b,1,2.5,4\n5,a,0,0.5,5\n", R"(
    columns { name: "key" role: COLUMN_ROLE_ID }  columns { name: "kind" role: COLUMN_ROLE_LABEL }
    columns { name: "w" role: COLUMN_ROLE_WEIGHT }  columns { name: "x_2" shown: false })");
  EXPECT_THAT(table->feature_columns(), ElementsAre(3, 4));
  EXPECT_THAT(table->shown_columns(), ElementsAre(0, 2, 3));
  EXPECT_EQ(table->weight_column(), 2);
  EXPECT_EQ(table->ReadRow(1, {}).id(), "3");
  const Classes classes = table->ReadClasses(*table->label_column());
  EXPECT_THAT(classes.names, ElementsAre("a", "b"));
  EXPECT_THAT(classes.codes, ElementsAre(0, 1, 0));
}

TEST_F(Typing, ImpossibleOptionsAreRefused) {
  for (const auto& [header, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(columns { name: "z" role: COLUMN_ROLE_ID })", R"(There is no column "z". The columns are "x", "y")"},
           {R"(columns { name: "x" role: COLUMN_ROLE_ID } columns { name: "x" role: COLUMN_ROLE_LABEL })",
            "contradict"},
           {R"(columns { name: "x" role: COLUMN_ROLE_ID } columns { name: "y" role: COLUMN_ROLE_ID })",
            "--id takes one"},
           {R"(columns { name: "y" role: COLUMN_ROLE_WEIGHT })", "the weight -4 is negative"},
           {Options(R"(delimiter: "ab")"), "--delimiter takes one"},
       }) {
    EXPECT_THAT(Upload("x,y\n5,2\n3,-4\n", header), FailsWith(kInvalid, message));
  }
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
}

}  // namespace
}  // namespace akin
