#include <cmath>

#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class GraphJobTest : public ServedTest {
 protected:
  v1::Result ResultOfJob(v1::Job job, const std::string& method) {
    job.set_method(method);
    return Must(client_.results().Get(Must(client_.jobs().Run(job)).result()));
  }

  absl::StatusOr<v1::Layout> LayoutOf(const std::string& source, int max_rows = 0) const {
    v1::StreamLayoutRequest request;
    request.set_source(source);
    request.set_max_rows(max_rows);
    return client_.results().Layout(request);
  }

  // Row r is in cluster r % 2, and stays there when it is predicted by a restarted server.
  void ExpectAlternatingClusters(const v1::Result& result, const std::string& csv) {
    const v1::Assignments stored = Must(client_.results().Assignments(result.name()));
    for (int row = 1; row < stored.clusters_size(); ++row) ASSERT_NE(stored.clusters(row), stored.clusters(row - 1));
    server_.Restart();
    EXPECT_THAT(Must(client_.results().Predict(result.name(), CsvFile(csv))).clusters(),
                testing::ElementsAreArray(stored.clusters()));
  }
};

TEST_F(GraphJobTest, AutoPartsRingsAndSaysWhy) {
  std::string csv = "x,y\n";
  for (int row = 0; row < 600; ++row) {
    csv += fmt::format("{},{}\n", (1 + (row % 2)) * std::cos(row), (1 + (row % 2)) * std::sin(row));
  }
  const v1::Result result = ResultOfJob(KMeansJob(Must(client_.datasets().Upload(CsvFile(csv))).name(), 2), "auto");
  EXPECT_THAT(result.notes(), testing::Contains(testing::HasSubstr("it parts 0.00% of near neighbors, and plain")));
  ExpectAlternatingClusters(result, csv);
}

TEST_F(GraphJobTest, AutoLearnsEmbeddingsForShortTextsUnlessToldOtherwise) {
  std::mt19937 random(1);
  std::string csv = "text\n";
  for (int row = 0; row < 600; ++row) {
    for (int word = 0; word < 8; ++word) csv += fmt::format("{}{} ", row % 2 == 0 ? "sun" : "rain", random() % 40);
    csv += '\n';
  }
  v1::Job job = KMeansJob(Must(client_.datasets().Upload(CsvFile(csv))).name(), 2);
  const v1::Result learned = ResultOfJob(job, "auto");
  EXPECT_THAT(learned.treatments(0).treatment(), testing::HasSubstr("learned"));
  ExpectAlternatingClusters(learned, csv);
  job.mutable_features()->set_text_model(v1::TEXT_MODEL_TFIDF);
  EXPECT_THAT(ResultOfJob(job, "auto").treatments(0).treatment(), testing::HasSubstr("TF-IDF"));
}

TEST_F(GraphJobTest, SpectralAndConsensusFindTheGroups) {
  const std::string dataset = UploadGroups();
  EXPECT_EQ(ResultOfJob(KMeansJob(dataset), "spectral").agreement().ari(), 1);
  EXPECT_EQ(ResultOfJob(KMeansJob(dataset), "consensus").agreement().ari(), 1);
  EXPECT_THAT(ResultOfJob(KMeansJob(dataset, 2), "spectral").notes(),
              testing::Contains(testing::HasSubstr("4 pieces")));
}

TEST_F(GraphJobTest, ADatasetAndItsResultHaveOneLayout) {
  const std::string dataset = UploadGroups();
  const v1::Result result = ResultOfJob(KMeansJob(dataset), "kmeans");
  const v1::Layout plain = Must(LayoutOf(dataset));
  const v1::Layout clustered = Must(LayoutOf(result.name()));
  ASSERT_EQ(plain.x_size(), kRows);
  EXPECT_THAT(plain.clusters(), testing::IsEmpty());
  EXPECT_THAT(clustered.y(), testing::ElementsAreArray(plain.y()));
  EXPECT_THAT(clustered.clusters(),
              testing::ElementsAreArray(Must(client_.results().Assignments(result.name())).clusters()));
  const v1::Layout few = Must(LayoutOf(dataset, 7));
  ASSERT_EQ(few.rows_size(), 7);
  EXPECT_EQ(few.x(6), plain.x(static_cast<int>(few.rows(6))));
  EXPECT_THAT(LayoutOf("jobs/1"), FailsWith(absl::StatusCode::kInvalidArgument, "source must be"));
}

TEST_F(GraphJobTest, ACampaignsLayoutHasItsClusters) {
  v1::Campaign campaign;
  campaign.set_dataset(UploadGroups());
  EXPECT_EQ(Must(LayoutOf(Must(client_.campaigns().Create(campaign)).name())).clusters_size(), kRows);
}

}  // namespace
}  // namespace akin
