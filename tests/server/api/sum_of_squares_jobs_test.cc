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

}  // namespace
}  // namespace akin
