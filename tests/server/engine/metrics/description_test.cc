#include "server/engine/metrics/description.h"

#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Description Describe(const Table& table, const Labels& labels, int clusters) {
  Run run;
  return Must(DescribeClusters(table, AllColumns(table), labels, clusters, {}, run));
}

std::vector<std::string> PhrasesOf(const ClusterDescription& cluster) {
  std::vector<std::string> phrases(cluster.traits.size());
  std::ranges::transform(cluster.traits, phrases.begin(), &Trait::phrase);
  return phrases;
}

TEST(Description, NamesWhatSetsAClusterApartInTheUsersUnits) {
  MemoryTable table;
  table.AddNumbers("mass", ColumnOf({5000, 5200, kGap, 3000, 3200, 3100, 9e9}));
  table.AddNumbers("noise", ColumnOf({1, 2, 3, 3, 2, 1, 0}));
  table.AddStrings("island", {"Biscoe", "Biscoe", "Dream", "Dream", "Dream", "Dream", "Biscoe"}, ColumnType::kCategory);
  table.AddStrings("note", {"The dive", "the DIVE", "a dive", "nest", "egg", "", "dive"}, ColumnType::kText);
  const Description description = Describe(table, {0, 0, 0, 1, 1, 1, -1}, 3);
  EXPECT_THAT(PhrasesOf(description.clusters[0]),
              ElementsAre("\"dive\" (100% vs 50%)", "high mass (5100 vs 3900)", "island = Biscoe (67% vs 33%)"));
  EXPECT_THAT(PhrasesOf(description.clusters[1]),
              ElementsAre("low mass (3100 vs 3900)", "island = Dream (100% vs 67%)"));
  EXPECT_NEAR(description.clusters[0].traits[2].strength, std::sqrt(0.5), 1e-12);
  EXPECT_THAT(description.center_names, ElementsAre("mass", "noise"));
  EXPECT_LT(Difference(description.centers.topRows(2), Matrix{{5100, 2}, {3100, 2}}), 1e-9);
  EXPECT_TRUE(std::isnan(description.centers(2, 0)));
  EXPECT_EQ(description.clusters[2].size, 0);
}

TEST(Description, ShowsDatesAndTheDigitsThatDiffer) {
  auto table = TableOf(ColumnOf({1e9, 1e9, 1e9 + 0.5, 1e9 + 0.5}));
  table->AddNumbers("day", ColumnOf({0, 2, 20, 22}) * 86400, ColumnType::kDate);
  EXPECT_THAT(PhrasesOf(Describe(*table, {0, 0, 1, 1}, 2).clusters[1]),
              ElementsAre("high x (1000000000.5 vs 1000000000.25)", "late day (1970-01-22 vs 1970-01-12)"));
}

TEST(Description, NamesSparseTermsButNoCoordinateOfAnEmbedding) {
  const auto embeddings = TableOf(Matrix{{1, 0}, {0, 1}}, ColumnType::kEmbedding);
  EXPECT_THAT(Describe(*embeddings, {0, 1}, 2).clusters[0].traits, IsEmpty());

  Matrix counts = Matrix::Zero(4, 500);
  counts.col(321) << 2, 1, 0, 0;
  MemoryTable table;
  table.AddSparse("terms", SparseOf(counts), 500);
  EXPECT_THAT(PhrasesOf(Describe(table, {0, 0, 1, 1}, 2).clusters[0]), ElementsAre("\"terms[321]\" (100% vs 50%)"));
}

TEST(Description, ASampleStillDescribesATinyCluster) {
  std::vector<std::string> cells(200000, "usual");
  Labels labels(cells.size());
  for (int row = 0; row < 200000; row += 50000) {
    cells[row] = "rare";
    labels[row] = 1;
  }
  const Description description = Describe(*StringTable(cells, ColumnType::kCategory), labels, 2);
  EXPECT_TRUE(description.sampled);
  EXPECT_THAT(PhrasesOf(description.clusters[1]), ElementsAre("x = rare (100% vs 0.002%)"));
}

}  // namespace
}  // namespace akin
