#include <map>
#include <string>

#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class SumOfSquaresJobTest : public ServedTest {
 protected:
  v1::Result ResultOfMethod(const std::string& method, int clusters,
                            const std::map<std::string, std::string>& options = {}) {
    v1::Job job = KMeansJob(dataset_, clusters);
    job.set_method(method);
    job.mutable_options()->insert(options.begin(), options.end());
    return Must(client_.results().Get(Must(client_.jobs().Run(job)).result()));
  }

  std::string dataset_ = UploadGroups();
};

TEST_F(SumOfSquaresJobTest, EachMethodFindsTheGroups) {
  for (const std::string method : {"kmeans-search", "global-kmeans", "modified-global-kmeans", "partial-merge"}) {
    EXPECT_EQ(ResultOfMethod(method, kGroups).agreement().ari(), 1) << method;
  }
  EXPECT_EQ(ResultOfMethod("dc-incremental", kGroups, {{"starter", "bee-colony"}}).agreement().ari(), 1);
  EXPECT_EQ(ResultOfMethod("minkowski", kGroups, {{"order", "inf"}, {"feature_weights", "1,2"}}).agreement().ari(), 1);
}

TEST_F(SumOfSquaresJobTest, AnyKOfASweepCanBeRead) {
  const v1::Result last = ResultOfMethod("dc-incremental", 7);
  ASSERT_EQ(last.sweep_size(), 7);
  const v1::Result earlier = Must(client_.results().Derive(last.name(), kGroups));
  EXPECT_EQ(earlier.agreement().ari(), 1);
  EXPECT_EQ(earlier.metrics().objective(), last.sweep(kGroups - 1).objective());
}

TEST_F(SumOfSquaresJobTest, WithNoKTheHighestSilhouetteChoosesIt) {
  const v1::Result result = ResultOfMethod("auto", 0);
  EXPECT_EQ(result.cluster_count(), kGroups);
  EXPECT_NEAR(result.sweep(kGroups - 1).silhouette(), result.metrics().silhouette(), 1e-6);
  EXPECT_THAT(result.notes(), testing::Contains(testing::HasSubstr("Chose k = 4")));
}

TEST_F(SumOfSquaresJobTest, WithNoKTextIsNotSplitIntoEverSmallerTopics) {
  std::mt19937 random(1);
  std::string csv = "body\n";
  for (int row = 0; row < 300; ++row) {
    // Ten words of one of three topics, and two that only four texts share.
    for (int word = 0; word < 10; ++word) csv += fmt::format("topic{}word{} ", row % 3, random() % 30);
    csv += fmt::format("story{0} place{0}\n", row % 75);
  }
  dataset_ = Must(client_.datasets().Upload(CsvFile(csv))).name();
  EXPECT_EQ(ResultOfMethod("auto", 0).cluster_count(), 3);
}

TEST_F(SumOfSquaresJobTest, AWeightCountsAsThatManyRowsInScalingToo) {
  const auto objective_of = [&](std::string_view csv, bool weighted) {
    client::UploadOptions options;
    options.columns.emplace_back().set_name("w");
    options.columns[0].set_role(weighted ? v1::COLUMN_ROLE_WEIGHT : v1::COLUMN_ROLE_IGNORED);
    const std::string dataset = Must(client_.datasets().Upload(CsvFile(csv), options)).name();
    return Must(client_.results().Get(Must(client_.jobs().Run(KMeansJob(dataset, 2))).result())).metrics().objective();
  };
  EXPECT_NEAR(objective_of("x,w\n0.5,3\n1.5,1\n9.5,1\n11.5,2\n900.5,0\n", true),
              objective_of("x,w\n0.5,1\n0.5,1\n0.5,1\n1.5,1\n9.5,1\n11.5,1\n11.5,1\n", false), 1e-5);
}

}  // namespace
}  // namespace akin
