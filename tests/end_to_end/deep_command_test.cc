#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/server_process.h"

namespace akin {
namespace {

// Texts of three words that only their topic uses, and a number that is sometimes missing.
std::string TopicRows(int first_topic, int topics) {
  std::string table = "note,level\n";
  for (int row = 0; row < 60 * topics; ++row) {
    const int topic = first_topic + (row % topics);
    const int turn = row / topics;
    const char letter = static_cast<char>('a' + topic);
    table += fmt::format("{0}x{1} {0}y{2} {0}z{3} and so on,{4}\n", letter, turn % 3, turn % 4, turn % 5,
                         turn % 10 == 1 && first_topic == 0 ? "" : fmt::to_string((10 * topic) + (0.01 * turn)));
  }
  return table;
}

TEST(DeepCommandTest, TrainsUpdatesAndWritesCodes) {
  const ScratchDirectory scratch;
  const auto akin = [&](std::vector<std::string> words) {
    words.insert(words.begin(), BuiltProgram("akin"));
    words.insert(words.end(), {"--data-dir", scratch.path() / "data"});
    const Process::Outcome outcome = Process(words).Wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  };
  const std::string rows = scratch.Write("rows.csv", TopicRows(0, 2));
  EXPECT_THAT(akin({"cluster", rows, "-k", "2", "--method", "deep", "--type", "note=text", "--keep"}),
              testing::AllOf(testing::HasSubstr("Cluster 1: 60 rows"), testing::HasSubstr("Reconstruction")));

  const std::string exported = akin({"results", "export", "1", "--with-codes"});
  const std::string predicted = akin({"predict", "1", rows, "--with-codes"});
  std::string header = "row,cluster,confidence,";
  for (int unit = 0; unit < 16; ++unit) header += fmt::format("code_{},", unit);
  header += "membership_0,membership_1,reconstruction_error\n";
  EXPECT_THAT(exported, testing::StartsWith(header));
  EXPECT_THAT(predicted, testing::StartsWith(header));
  EXPECT_THAT(predicted, testing::EndsWith(exported.substr(exported.size() - 40)));
  EXPECT_THAT(akin({"cluster", "datasets/1", "-k", "2", "--codes-of", "1"}), testing::HasSubstr("on 16 features"));

  akin({"datasets", "append", "1", scratch.Write("more.csv", TopicRows(4, 1))});
  EXPECT_THAT(akin({"cluster", "datasets/1", "--update", "1"}), testing::HasSubstr("Cluster 2: 60 rows"));
}

}  // namespace
}  // namespace akin
