#include "server/engine/core/parallel.h"
#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

TEST(Categories, AreOneHotWithUnseenAndMissingOnesFavoringNone) {
  const FittedFeatures fitted = Fit(StringTable({"red", "blue", "red", "", "red"}, ColumnType::kCategory));
  EXPECT_THAT(fitted.features->Names(), ElementsAre("x=red", "x=blue"));
  const Matrix points = Transformed(*fitted.features, StringTable({"blue", "green", ""}, ColumnType::kCategory));
  EXPECT_EQ(Difference(points, Matrix{{0, 1}, {0, 0}, {0.75, 0.25}}), 0);
  EXPECT_THAT(NoteOf(fitted), HasSubstr("1 missing value"));
}

TEST(Categories, KeepOnlyTheCommonestOfVeryMany) {
  std::vector<std::string> cells(6000, "common");
  for (int row = 0; row < 5000; ++row) cells[row] = std::to_string(row / 2);
  const FittedFeatures fitted = Fit(StringTable(cells, ColumnType::kCategory));
  EXPECT_EQ(fitted.features->dimensions(), 100);
  EXPECT_EQ(fitted.features->Names().back(), "x=common");
}

std::shared_ptr<MemoryTable> MixedTable(int rows) {
  auto table = StringTable(TwoTopics(rows), ColumnType::kText);
  Matrix numbers = NormalMatrix(rows, 1).replicate(1, 2) + NormalMatrix(rows, 2, 5);
  numbers(3, 0) = kGap;
  table->AddNumbers("age", numbers.col(0));
  std::vector<std::string> colors(rows, "red");
  for (int row = 0; row < rows; row += 3) colors[row] = "blue";
  table->AddStrings("color", colors, ColumnType::kCategory);
  table->AddStrings("id", colors, ColumnType::kId);
  table->AddNumbers("joined", (numbers.col(1).array() * 1e6) + 1.7e9, ColumnType::kDate);
  table->AddFloats("vector", NormalMatrix(rows, 12, 7).cast<float>(), ColumnType::kEmbedding);
  table->AddSparse("counts", SparseOf((NormalMatrix(rows, 120, 8).array() > 1.5).cast<double>()), 120);
  return table;
}

TEST(Pipeline, EachTopicOfATextCountsAsMuchAsASingleColumn) {
  const std::vector<std::string> topics = {"printer toner", "refund invoice", "password login", "parcel courier",
                                           "crash freeze"};
  std::vector<std::string> texts(100);
  for (size_t row = 0; row < texts.size(); ++row) texts[row] = topics[row % topics.size()];
  auto table = StringTable(texts, ColumnType::kText);
  table->AddNumbers("noise", NormalMatrix(100, 1, 1));
  const FittedFeatures fitted = Fit(table);
  const Matrix points = ValuesOf(*fitted.points);
  // Five equal topics span four directions.
  EXPECT_NEAR(TotalVariance(points.leftCols(points.cols() - 1)), 4, 0.1);
  EXPECT_NEAR(TotalVariance(points.rightCols(1)), 1, 1e-6);
  EXPECT_FALSE(fitted.features->cosine());
}

TEST(Pipeline, LoadedFeaturesReproduceTheFittedPoints) {
  const auto table = MixedTable(150);
  for (const FeatureOptions& options :
       {FeatureOptions{},
        {.scale = Scale::kNone},
        {.scale = Scale::kStandard, .components = 5},
        {.scale = Scale::kMinMax, .text_dimensions = 0},
        {.components = 4, .text_model = TextModel::kLearnedEmbeddings, .text_dimensions = 20}}) {
    const FittedFeatures fitted = Fit(table, options);
    const auto loaded = Must(LoadFeatures(fitted.features->Save()));
    EXPECT_EQ(Difference(Transformed(*loaded, table), ValuesOf(*fitted.points)), 0);
    EXPECT_LT(Difference(FloatValuesOf(*fitted.points), ValuesOf(*fitted.points)), 1e-5);
    EXPECT_EQ(loaded->Names(), fitted.features->Names());
    EXPECT_EQ(loaded->Names().size(), fitted.points->columns());
    EXPECT_EQ(loaded->inputs().size(), 6);
    EXPECT_EQ(loaded->notes()[3].treatment, "left out, as it is an id");
  }
}

TEST(Pipeline, ThreadsDoNotChangeABit) {
  const auto table = MixedTable(2500);
  Matrix points[2];
  for (const int i : {0, 1}) {
    WithThreads(1 + (3 * i),
                [&] { points[i] = ValuesOf(*Fit(table, {.components = 8, .text_dimensions = 10}).points); });
  }
  EXPECT_EQ(Difference(points[0], points[1]), 0);
}

TEST(Pipeline, NewRowsAreMatchedByColumnName) {
  auto table = TableOf(ColumnOf({1, 2, 3}));
  table->AddNumbers("y", ColumnOf({10, 30, 80}));
  const FittedFeatures fitted = Fit(table);
  auto reordered = std::make_shared<MemoryTable>();
  reordered->AddStrings("other", {"a"}, ColumnType::kText);
  reordered->AddNumbers("y", ColumnOf({80}));
  reordered->AddNumbers("x", ColumnOf({3}));
  EXPECT_EQ(Difference(Transformed(*fitted.features, reordered), ValuesOf(*fitted.points).row(2)), 0);
  EXPECT_EQ(Difference(Must(TransformMatrix(*fitted.features, Matrix{{3, 80}})), ValuesOf(*fitted.points).row(2)), 0);

  akin::Run run;
  EXPECT_THAT(fitted.features->Transform(TableOf(ColumnOf({1})), run), FailsWith(kInvalid, "no column \"y\""));
  EXPECT_THAT(fitted.features->Transform(TableOf(Matrix{{1, 2}}), run), FailsWith(kInvalid, "2 values in each row"));
  EXPECT_THAT(fitted.features->Transform(StringTable({"a"}, ColumnType::kText), run),
              FailsWith(kInvalid, "holds text"));
  EXPECT_THAT(TransformMatrix(*fitted.features, Matrix{{1, 2, 3}}),
              FailsWith(kInvalid, "3 columns, but the data has 2"));
}

TEST(Pipeline, SaysWhyItCannotFit) {
  EXPECT_THAT(TryFit(TableOf(Matrix(0, 2))), FailsWith(kInvalid, "no rows"));
  EXPECT_THAT(TryFit(StringTable({"the", "and"}, ColumnType::kText)), FailsWith(kInvalid, "stop words"));
  EXPECT_THAT(TryFit(MixedTable(5), {.text_model = TextModel::kWordVectors}),
              FailsWith(kInvalid, "needs word vectors"));
  EXPECT_THAT(TryFit(MixedTable(5), {.text_dimensions = -1}), FailsWith(kInvalid, "dimensions"));
}

TEST(Pipeline, StopsWhereverItIsCancelled) {
  const auto table = MixedTable(40);
  absl::Status status = absl::CancelledError();
  int attempts = 0;
  WithThreads(1, [&] {
    for (; absl::IsCancelled(status); ++attempts) {
      int polls = 0;
      akin::Run run([&] { return ++polls > attempts; }, nullptr);
      status = FitFeatures(table, AllColumns(*table), {.components = 2, .text_dimensions = 4}, run).status();
    }
  });
  EXPECT_TRUE(status.ok()) << status;
  EXPECT_GT(attempts, 10);
}

}  // namespace
}  // namespace akin
