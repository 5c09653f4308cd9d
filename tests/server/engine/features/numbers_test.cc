#include "server/engine/features/moments.h"
#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

using testing::HasSubstr;

TEST(Numbers, StandardizingDividesByThePopulationDeviation) {
  const FittedFeatures fitted = Fit(TableOf(ColumnOf({2, 4, 4, 4, 5, 5, 7, 9})));
  EXPECT_LT(Difference(FromFirstRow(ValuesOf(*fitted.points)), ColumnOf({0, 1, 1, 1, 1.5, 1.5, 2.5, 3.5})), 1e-12);
  EXPECT_EQ(NoteOf(fitted), "standardized");
}

TEST(Numbers, MinMaxGivesARangeOfOne) {
  const FittedFeatures fitted = Fit(TableOf(ColumnOf({10, 15, 30})), {.scale = Scale::kMinMax});
  EXPECT_LT(Difference(FromFirstRow(ValuesOf(*fitted.points)), ColumnOf({0, 0.25, 1})), 1e-12);
}

TEST(Numbers, SpreadIsRightAcrossBlocksThatLieApart) {
  Matrix values = NormalMatrix(5000, 1);
  values.topRows(2000).array() += 1e4;
  EXPECT_NEAR(TotalVariance(ValuesOf(*Fit(TableOf(values)).points)), 1, 1e-10);
}

TEST(Numbers, AHugeOffsetLosesNoDetailInFloats) {
  const Matrix far = NormalMatrix(3000, 3).array() + 1e9;
  for (const Scale scale : {Scale::kNone, Scale::kAuto}) {
    const FittedFeatures fitted = Fit(TableOf(far), {.scale = scale});
    EXPECT_EQ(Difference(FromFirstRow(ValuesOf(*fitted.points)), FromFirstRow(far)), 0);
    EXPECT_LT(Difference(FromFirstRow(FloatValuesOf(*fitted.points)), FromFirstRow(far)), 1e-6);
  }
}

TEST(Numbers, AnOutlierCostsTheOtherRowsNoDetail) {
  Matrix values = NormalMatrix(100, 1);
  values(99, 0) = 1e18;
  for (const Scale scale : {Scale::kNone, Scale::kStandard, Scale::kMinMax}) {
    const Matrix seen = FromFirstRow(FloatValuesOf(*Fit(TableOf(values), {.scale = scale}).points));
    EXPECT_LT(Difference(seen.topRows(99) * (1e18 / seen(99, 0)), FromFirstRow(values).topRows(99)), 1e-5);
  }
}

TEST(Numbers, ValuesWhoseSquaresLeaveTheRangeOfADoubleAreStillScaled) {
  for (const double unit : {1e200, 1e-200}) {
    EXPECT_NEAR(Distance(ValuesOf(*Fit(TableOf(ColumnOf({unit, 3 * unit}))).points), 0, 1), 2, 1e-9);
  }
  EXPECT_THAT(TryFit(TableOf(ColumnOf({-1.7e308, 1.7e308}))),
              FailsWith(absl::StatusCode::kInvalidArgument, "too large"));
}

TEST(Numbers, FloatsAroundTheOriginAreReadWithoutACopy) {
  auto table = std::make_shared<MemoryTable>();
  table->AddFloats("x", NormalMatrix(3000, 20).cast<float>());
  FloatMatrix scratch;
  EXPECT_EQ(Fit(table, {.scale = Scale::kNone}).points->ReadFloats({1024, 1024}, scratch).data(),
            table->ViewFloats(0, {1024, 1})->data());
}

TEST(Numbers, FloatReadsAgreeWithExactReads) {
  for (const int width : {2, 7, 600}) {
    for (const ColumnType type : {ColumnType::kNumber, ColumnType::kEmbedding}) {
      auto table = std::make_shared<MemoryTable>();
      table->AddFloats("x", (NormalMatrix(300, width).array() + 500).cast<float>(), type);
      for (const Scale scale : {Scale::kAuto, Scale::kNone, Scale::kStandard, Scale::kMinMax}) {
        const auto points = Fit(table, {.scale = scale}).points;
        EXPECT_LT(Difference(FloatValuesOf(*points), ValuesOf(*points)), 2e-6) << width;
      }
    }
  }
}

TEST(Numbers, OneGapInALongMatrixIsFoundAndFilled) {
  FloatMatrix values = NormalMatrix(20000, 2).cast<float>();
  values(12345, 1) = kGap;
  auto table = std::make_shared<MemoryTable>();
  table->AddFloats("x", values);
  const FittedFeatures fitted = Fit(table, {.scale = Scale::kNone});
  EXPECT_TRUE(FloatValuesOf(*fitted.points).allFinite());
  EXPECT_THAT(NoteOf(fitted), HasSubstr("1 missing value "));
}

TEST(Numbers, ConstantAndEmptyColumnsHaveNoEffectEvenOnNewRows) {
  const auto table = [](double constant, double empty) {
    auto made = TableOf(ColumnOf({1, 3}));
    made->AddNumbers("constant", ColumnOf({0.1, constant}));
    made->AddNumbers("empty", ColumnOf({kGap, empty}));
    return made;
  };
  const FittedFeatures fitted = Fit(table(0.1, kGap));
  EXPECT_DOUBLE_EQ(Distance(ValuesOf(*fitted.points), 0, 1), 2);
  EXPECT_DOUBLE_EQ(Distance(Transformed(*fitted.features, table(50, 9)), 0, 1), 2);
  EXPECT_THAT(NoteOf(fitted, 1), HasSubstr("constant"));
  EXPECT_THAT(NoteOf(fitted, 2), HasSubstr("no values"));
}

TEST(Numbers, AMatrixIsStandardizedOnlyIfItsColumnsAreInDifferentUnits) {
  Matrix pixels = NormalMatrix(400, 100);
  pixels.leftCols(60) *= 0.01;  // A dark border.
  EXPECT_LT(Difference(FromFirstRow(ValuesOf(*Fit(TableOf(pixels)).points)), FromFirstRow(pixels)), 1e-12);

  Matrix measurements = NormalMatrix(400, 5);
  measurements.col(2) *= 300;
  EXPECT_NEAR(TotalVariance(ValuesOf(*Fit(TableOf(measurements)).points)), 5, 1e-9);
}

TEST(Numbers, EmbeddingsGetUnitLength) {
  const FittedFeatures fitted = Fit(TableOf(Matrix{{3, 4}, {0, -2}, {0, 0}, {3e200, 4e200}}, ColumnType::kEmbedding));
  EXPECT_LT(Difference(ValuesOf(*fitted.points), Matrix{{0.6, 0.8}, {0, -1}, {0, 0}, {0.6, 0.8}}), 1e-12);
  EXPECT_TRUE(fitted.features->cosine());
}

TEST(Imputation, TheMeanFillsGapsIfAskedTo) {
  const FittedFeatures fitted =
      Fit(TableOf(ColumnOf({1, kGap, 2, 6})), {.scale = Scale::kNone, .imputation = Imputation::kMean});
  EXPECT_LT(Difference(FromFirstRow(ValuesOf(*fitted.points)), ColumnOf({0, 2, 1, 5})), 1e-12);
  EXPECT_EQ(NoteOf(fitted), "kept in its own units; 1 missing value filled with the mean");
}

// Two factors, each behind four columns, and noise of deviation 0.2.
Matrix FactorData() {
  const Matrix loadings{{1, 1, -1, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 1, -1, 1, 1}};
  return (NormalMatrix(600, 2) * loadings) + (0.2 * NormalMatrix(600, 8, 2));
}

TEST(Imputation, FactorAnalysisComesNearTheNoiseFloor) {
  const Matrix truth = FactorData();
  Matrix blanked = truth;
  for (int row = 1; row < truth.rows(); ++row) blanked(row, row % 8) = kGap;
  const FittedFeatures fitted = Fit(TableOf(blanked), {.scale = Scale::kNone});
  // The best possible error is 0.2 x sqrt(1 + 1/3) = 0.23, and that of the mean is 1.
  EXPECT_NEAR((FromFirstRow(ValuesOf(*fitted.points)) - FromFirstRow(truth)).norm() / std::sqrt(599), 0.23, 0.02);
  EXPECT_THAT(NoteOf(fitted), HasSubstr("599 missing values imputed by factor analysis"));
}

TEST(Imputation, AnOutlierDoesNotLeakIntoOtherRowsGaps) {
  const Matrix truth = FactorData();
  Matrix blanked = truth;
  blanked(599, 0) = 1e18;
  for (int row = 1; row < 100; ++row) blanked(row, 0) = kGap;
  const Matrix filled = FromFirstRow(ValuesOf(*Fit(TableOf(blanked), {.scale = Scale::kNone}).points));
  EXPECT_LT(Difference(filled.topRows(100), FromFirstRow(truth).topRows(100)), 1);
}

TEST(Imputation, AValueFarOutsideTheFittedRangeDoesNotOutvoteTheRest) {
  const FittedFeatures fitted = Fit(TableOf(FactorData()), {.scale = Scale::kStandard});
  EXPECT_LT(std::abs(Must(TransformMatrix(*fitted.features, Matrix{{kGap, 500, 0, 0, 0, 0, 0, 0}}))(0, 0)), 2);
}

TEST(Imputation, NewRowsAreImputedEvenIfTheFittedOnesHadNoGaps) {
  const FittedFeatures fitted = Fit(TableOf(FactorData()), {.scale = Scale::kStandard});
  const Matrix rows =
      Must(TransformMatrix(*fitted.features, Matrix{{2, 2, -2, 2, 1, -1, 1, 1}, {kGap, 2, -2, 2, 1, kGap, 1, 1}}));
  EXPECT_LT(Distance(rows, 0, 1), 0.1);
  EXPECT_LT(Must(TransformMatrix(*fitted.features, Matrix::Constant(1, 8, kGap))).norm(), 0.5);
}

TEST(Imputation, AnyPatternOfGapsGivesFinitePoints) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    Matrix values = NormalMatrix(1 + random.Below(40), 2 + random.Below(8), seed);
    values.col(1) = values.col(0);
    const double share = random.Uniform();
    for (RowIndex i = 0; i < values.size(); ++i) values.data()[i] = random.Uniform() < share ? kGap : values.data()[i];
    EXPECT_TRUE(FloatValuesOf(*Fit(TableOf(values), {.scale = static_cast<Scale>(seed % 4)}).points).allFinite())
        << seed;
  }
}

TEST(Numbers, MomentsOfEveryColumnSkipGapsAndKeepTheirPrecision) {
  Matrix values = NormalMatrix(300, 19).array() + 1e9;
  Random random(1);
  for (double& value : values.reshaped()) value = random.Below(5) == 0 ? std::nan("") : value;
  values.col(2).setConstant(std::nan(""));
  values.col(3).head(200).setConstant(std::nan(""));
  const ColumnMoments moments = ColumnMoments::Of(values);
  EXPECT_EQ(moments.columns[2].count(), 0);
  for (int column = 0; column < values.cols(); ++column) {
    if (column == 2) continue;
    const std::vector<double> present = PresentValues(values, column);
    const Eigen::ArrayXd offsets = Eigen::ArrayXd::Map(present.data(), std::ssize(present)) - 1e9;
    const Moments& found = moments.columns[column];
    EXPECT_EQ(found.count(), offsets.size());
    EXPECT_NEAR(found.mean() - 1e9, offsets.mean(), 1e-6);
    EXPECT_NEAR(found.deviation(), std::sqrt((offsets - offsets.mean()).square().mean()), 1e-9);
    EXPECT_EQ(found.lowest() - 1e9, offsets.minCoeff());
    EXPECT_EQ(found.range(), offsets.maxCoeff() - offsets.minCoeff());
  }
}

}  // namespace
}  // namespace akin
