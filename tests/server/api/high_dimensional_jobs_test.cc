#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class HighDimensionalJobTest : public ServedTest {
 protected:
  v1::Result ResultOfMethod(const std::string& method, const std::map<std::string, std::string>& options = {}) {
    v1::Job job = KMeansJob(dataset_);
    job.set_method(method);
    job.mutable_options()->insert(options.begin(), options.end());
    return Must(client_.results().Get(Must(client_.jobs().Run(job)).result()));
  }

  absl::StatusOr<v1::HubnessReport> HubnessOf(const std::string& name, int neighbors = 0) const {
    v1::MeasureHubnessRequest request;
    request.set_name(name);
    request.set_neighbors(neighbors);
    return client_.results().Hubness(request);
  }

  void ExpectGroupsAndPredictions(const v1::Result& result) const {
    EXPECT_EQ(result.agreement().ari(), 1) << result.method();
    const v1::Assignments stored = Must(client_.results().Assignments(result.name()));
    EXPECT_THAT(Must(client_.results().Predict(result.name(), CsvFile("x,y\n0,0\n10,0\n0,10\n10,10\n"))).clusters(),
                testing::ElementsAreArray(stored.clusters().data(), kGroups))
        << result.method();
  }

  std::string dataset_ = UploadGroups();
};

TEST_F(HighDimensionalJobTest, EachMethodFindsTheGroupsAndItsStoredModelPlacesNewRows) {
  for (const std::string method : {"adr", "lda-kmeans", "dca", "dis-kmeans", "asi", "discriminative-embedded", "k-hubs",
                                   "hpc", "hpkm", "weighted-hubs"}) {
    const v1::Result result = ResultOfMethod(method, {{"restarts", "5"}});
    ExpectGroupsAndPredictions(result);
    EXPECT_TRUE(result.has_hubness() || result.heaviest_features_size() == 2) << method;
  }
  const v1::Result mixed = ResultOfMethod("dis-kmeans", {{"kernel", "mix"}});
  ExpectGroupsAndPredictions(mixed);
  EXPECT_THAT(mixed.notes(), testing::Contains(testing::HasSubstr("shares")));
}

TEST_F(HighDimensionalJobTest, ProjectionOfWideDataComesInPagesAndNamesTheTellingFeature) {
  constexpr int kColumns = 1100;
  std::mt19937 random(1);
  std::string csv;
  for (int row = -1; row < 40; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const int value = static_cast<int>(random() % 10) + (column == 1050 ? 500 * (row % 2) : 0);
      csv += fmt::format("{}{}{}", row < 0 ? "c" : "", row < 0 ? column : value, column + 1 < kColumns ? ',' : '\n');
    }
  }
  v1::Job job = KMeansJob(Must(client_.datasets().Upload(CsvFile(csv))).name(), 2);
  job.set_method("adr");
  job.mutable_features()->set_scale(v1::SCALE_NONE);
  const v1::Result result = Must(client_.results().Get(Must(client_.jobs().Run(job)).result()));
  EXPECT_EQ(result.heaviest_features(0).feature(), "c1050");
  const std::vector<v1::FeatureWeight> weights = Must(client_.results().FeatureWeights(result.name()));
  ASSERT_EQ(weights.size(), kColumns);
  EXPECT_NEAR(std::abs(weights[1050].values(0)), 1, 0.01);
}

TEST_F(HighDimensionalJobTest, HubnessOfALabelledDatasetIsThatOfAResultWithTheSameClusters) {
  const v1::Result result = ResultOfMethod("hpkm", {{"restarts", "5"}, {"neighbors", "3"}});
  const v1::HubnessReport& own = result.hubness();
  ASSERT_GT(own.hubs().row_count(), 0);
  EXPECT_EQ(own.regular().row_count(), kRows - (2 * own.hubs().row_count()));
  for (const std::string& name : {dataset_, result.name()}) {
    const v1::HubnessReport report = Must(HubnessOf(name, 3));
    EXPECT_THAT(report.hubs().rows(), testing::ElementsAreArray(own.hubs().rows()));
    EXPECT_NEAR(report.outliers().silhouette(), own.outliers().silhouette(), 1e-5);
  }
}

TEST_F(HighDimensionalJobTest, HubnessNeedsNoLabelsAndRefusesBadRequests) {
  const std::string plain = Must(client_.datasets().Upload(CsvFile("x\n1.5\n2.5\n4.5\n"))).name();
  const v1::HubnessReport report = Must(HubnessOf(plain));
  EXPECT_EQ(report.neighbors(), 2);
  EXPECT_EQ(report.regular().row_count(), 3);
  EXPECT_EQ(report.regular().measured_count(), 0);
  EXPECT_THAT(HubnessOf(plain, -1), FailsWith(absl::StatusCode::kInvalidArgument, "neighbors"));
  EXPECT_THAT(HubnessOf("results/9"), FailsWith(absl::StatusCode::kNotFound, "results/9"));
}

}  // namespace
}  // namespace akin
