#include "server/results/layouts.h"

#include <cmath>

#include "server/campaigns/campaigns.h"
#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

using LayoutsTest = DatasetTest;

TEST_F(LayoutsTest, CampaignIsLaidOutAgainForNewRowsButNotForNewAnswers) {
  std::string csv = "x,y\n";
  for (int row = 0; row < 100; ++row) csv += fmt::format("{},{}\n", std::cos(row), std::sin(3 * row));
  Must(Upload(csv));
  Results results(*storage, *datasets, /*memory_limit=*/0);
  Campaigns campaigns(*storage, *datasets, results, std::chrono::hours(1), /*memory_limit=*/0);
  Must(campaigns.Create({}, Proto<v1::CreateCampaignRequest>("campaign { dataset: 'datasets/1' }")));
  Layouts layouts(*datasets, results);
  const auto lay_out = [&](const Call& call, const std::string& options = "") -> absl::StatusOr<v1::Layout> {
    auto request = Proto<v1::StreamLayoutRequest>(options);
    request.set_source(
        Must(campaigns.GetClustering({}, Proto<v1::GetClusteringRequest>("campaign: 'campaigns/1'"))).name());
    v1::Layout whole;
    RETURN_IF_ERROR(layouts.Stream(call, request, [&](const v1::Layout& part) {
      whole.MergeFrom(part);
      return absl::OkStatus();
    }));
    return whole;
  };
  // Any computing for this call is stopped, so only what is kept can answer it.
  const Call without_work{.cancelled = [] { return true; }};
  const auto needs_work = FailsWith(absl::StatusCode::kCancelled, "");

  EXPECT_THAT(lay_out(without_work), needs_work);
  const v1::Layout first = Must(lay_out({}));
  ASSERT_EQ(first.clusters(0), first.clusters(44));
  Must(campaigns.ImportConstraints(Proto<v1::ImportConstraintsRequest>(
      "campaign: 'campaigns/1' ruling: true pairs { left: 0 right: 44 verdict: VERDICT_DIFFERENT }")));
  const v1::Layout second = Must(lay_out(without_work));
  EXPECT_THAT(second.x(), testing::ElementsAreArray(first.x()));
  EXPECT_NE(second.clusters(0), second.clusters(44));

  EXPECT_THAT(lay_out(without_work, "seed: 1"), needs_work);
  EXPECT_EQ(Must(lay_out({}, "max_rows: 5")).x_size(), 5);
  Must(Upload("x,y\n0.5,0.5\n", "append_to: 'datasets/1'"));
  EXPECT_THAT(lay_out(without_work), needs_work);
  EXPECT_EQ(Must(lay_out({})).x_size(), 101);
}

}  // namespace
}  // namespace akin
