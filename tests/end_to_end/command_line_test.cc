#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>
#include <sstream>
#include <thread>

#include "tests/support/server_process.h"

namespace akin {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Words = std::vector<std::string>;

// Even rows lie near 0, and odd ones near 10.
std::string TwoBlobs(int rows) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(0, 1);
  std::string table = "name,x,y,kind\n";
  for (int row = 0; row < rows; ++row) {
    table += fmt::format("p{},{:.5f},{:.5f},{}\n", row, row % 2 * 10 + noise(random), row % 2 * 10 + noise(random),
                         row % 2 ? "odd" : "even");
  }
  return table;
}

std::string Contents(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

void AnswerByParity(Process& ask, int count) {
  for (int answered = 0; answered < count; ++answered) {
    int left = 0;
    int right = 0;
    ASSERT_EQ(std::sscanf(ask.ReadLine().value_or("").c_str(), R"({"left": %d, "right": %d)", &left, &right), 2)
        << ask.Errors();
    ask.Write(left % 2 == right % 2 ? "same\n" : "different\n");
  }
}

class CommandLineTest : public testing::Test {
 protected:
  Words Command(Words words) const {
    words.insert(words.begin(), BuiltProgram("akin"));
    words.insert(words.end(), place.begin(), place.end());
    return words;
  }
  Process::Outcome Try(const Words& words) const { return Process(Command(words)).Wait(); }
  // The output of a command that has to succeed, without its last line break.
  std::string Akin(const Words& words) const {
    const Process::Outcome outcome = Try(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out.substr(0, outcome.out.find_last_not_of('\n') + 1);
  }
  std::string Stored() const {
    return Akin({"datasets", "list"}) + Akin({"jobs", "list"}) + Akin({"results", "list"}) +
           Akin({"campaigns", "list"});
  }
  std::string NewCampaign() const {
    return Akin({"campaigns", "create", blobs, "-k", "2", "--id", "name", "--label", "kind"});
  }
  Words LongCluster() const {
    const std::string large = scratch.Write("large.csv", TwoBlobs(20'000));
    return Command({"cluster", large, "-k", "200", "--method", "kmeans", "--option", "restarts=1000", "--out", out});
  }
  bool AJobRuns() const {
    for (int tries = 0; tries < 200; ++tries) {
      if (Akin({"jobs", "list"}).find("running") != std::string::npos) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
  }

  ScratchDirectory scratch;
  Words place = {"--data-dir", scratch.path() / "data"};
  std::string blobs = scratch.Write("blobs.csv", TwoBlobs(60));
  std::string out = scratch.path() / "out.csv";
};

TEST_F(CommandLineTest, PlotDrawsEachRowAndAKeyForEachCluster) {
  const std::string plot = scratch.path() / "plot.svg";
  for (const Words& words : {Words{"cluster", blobs, "-k", "2", "--plot", plot},
                             Words{"ask", NewCampaign(), "--jsonl", "--questions", "0", "--plot", plot},
                             Words{"campaigns", "clusters", "1", "--plot", plot}}) {
    Akin(words);
    const std::string svg = Contents(plot);
    int dots = 0;
    for (size_t at = svg.find("<circle"); at != std::string::npos; at = svg.find("<circle", at + 1)) ++dots;
    EXPECT_EQ(dots, 60 + 2) << words[0];
    EXPECT_THAT(svg, HasSubstr("1 (30 rows)"));
    std::filesystem::remove(plot);
  }
  EXPECT_THAT(Try({"cluster", blobs, "--plot", out}).err, HasSubstr("ends in .svg"));
  EXPECT_THAT(Try({"simulate", blobs, "--label", "kind", "--plot", out}).err, HasSubstr("ends in .svg"));
}

TEST_F(CommandLineTest, ClusterFindsTheBlobsAndLeavesNothingStored) {
  const std::string json =
      Akin({"cluster", blobs, "-k", "2", "--id", "name", "--label", "kind", "--json", "--out", out});
  EXPECT_THAT(json, StartsWith(R"({"compute_seconds": )"));
  EXPECT_THAT(json, HasSubstr(R"("ari": 1,)"));
  EXPECT_THAT(Contents(out), StartsWith("row,name,cluster,confidence\n0,p0,"));
  EXPECT_EQ(std::ranges::count(Contents(out), '\n'), 61);
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "data/akin.sock"));
  EXPECT_EQ(Stored(), "");
}

TEST_F(CommandLineTest, ClusterKeepsAFileOfConstraintsOrNamesTheirClash) {
  const std::string pairs = scratch.Write("pairs.csv", "left,right,verdict\n0,1,same\n1,3,same\n0,2,different\n");
  const Words cluster = {"cluster", blobs,  "-k",       "2",          "--id",          "name",
                         "--label", "kind", "--method", "cop-kmeans", "--constraints", pairs};
  EXPECT_THAT(Akin(cluster), HasSubstr("Breaks 0 of 3 constraints"));
  scratch.Write("pairs.csv", "left,right,verdict\n0,1,same\n1,3,same\n0,3,different\n");
  const Process::Outcome clash = Try(cluster);
  EXPECT_NE(clash.exit_code, 0);
  EXPECT_THAT(clash.err, HasSubstr("0 = 1 = 3"));
  EXPECT_EQ(Stored(), "");
}

TEST_F(CommandLineTest, ConstraintsNameRowsByIdBeforeNumber) {
  const auto cluster = [&](const std::string& data, const std::string& pairs) {
    return Try({"cluster", data, "-k", "2", "--method", "cop-kmeans", "--constraints",
                scratch.Write("pairs.csv", pairs), "--out", "-"});
  };
  const std::string data = scratch.Write("data.csv", "id,x\na,0\nb,1\nc,10\nd,11\n");
  const auto across =
      testing::AnyOf(testing::ContainsRegex("a,0.*b,1.*c,0.*d,1"), testing::ContainsRegex("a,1.*b,0.*c,1.*d,0"));
  EXPECT_THAT(cluster(data, "left_id,right_id,verdict\na,c,same\nb,d,same\na,b,different\n").out, across);
  EXPECT_THAT(cluster(data, "left,right,verdict,left_id,right_id\n0,1,same,a,c\n2,3,same,b,d\n0,2,different,a,b\n").out,
              across);
  EXPECT_THAT(cluster(data, "left_id,right_id,verdict\na,c,same\nb,z,same\n").err,
              testing::ContainsRegex("entry 2: no rows .* \"z\""));
  EXPECT_THAT(cluster(scratch.Write("bare.csv", "x\n0\n1\n10\n"), "left_id,right_id,verdict\na,c,same\n").err,
              HasSubstr("no id column"));
  EXPECT_EQ(Stored(), "");
}

TEST_F(CommandLineTest, PredictWritesTheColumnsOfTheExport) {
  for (const std::string id : {"name", "cluster", "\"a,b\""}) {
    const std::string data = scratch.Write("data.csv", id + TwoBlobs(20).substr(4));
    const std::string campaign = Akin({"campaigns", "create", data, "--id", id.starts_with('"') ? "a,b" : id});
    const std::string exported = Akin({"campaigns", "clusters", campaign, "--out", "-"});
    EXPECT_THAT(Akin({"predict", campaign, data}), StartsWith(exported.substr(0, exported.find("p0,"))));
  }
  EXPECT_THAT(Akin({"predict", "campaigns/1", blobs, "--out-format", "jsonl"}),
              testing::ContainsRegex(R"(^\{"row": 0, "name": "p0", "cluster": [0-9]+, "confidence": [.0-9]+\})"));
}

TEST_F(CommandLineTest, ReadsAPipeInADataDirectoryDeeperThanASocketPath) {
  place = {"--data-dir", scratch.path() / std::string(120, 'd') / "data"};
  Process cluster(Command({"cluster", "-", "-k", "2", "--label", "kind"}));
  cluster.Write(TwoBlobs(60));
  EXPECT_THAT(cluster.Wait().out, StartsWith("60 rows in 2 clusters"));
}

TEST_F(CommandLineTest, CommandsAtOnceShareAServerThatOutlivesItsStarter) {
  Process first(Command({"ask", blobs, "--label", "kind", "--jsonl"}));
  Process second(Command({"ask", blobs, "--label", "kind", "--jsonl"}));
  AnswerByParity(first, 2);
  AnswerByParity(second, 2);
  EXPECT_THAT(Akin({"cluster", blobs, "-k", "2"}), StartsWith("60 rows"));
  EXPECT_EQ(first.Wait().exit_code, 0);
  AnswerByParity(second, 2);
  EXPECT_EQ(second.Wait().exit_code, 0);
}

TEST_F(CommandLineTest, AskStopsAfterItsQuestionsAndWritesTheClusters) {
  Process ask(Command({"ask", blobs, "-k", "2", "--label", "kind", "--jsonl", "--questions", "4", "--out", out}));
  AnswerByParity(ask, 4);
  const Process::Outcome outcome = ask.Wait(/*close_input=*/false);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(std::ranges::count(Contents(out), '\n'), 61);
}

TEST_F(CommandLineTest, UndoneQuestionComesBackAndAnInterruptedAskResumes) {
  const std::string campaign = NewCampaign();
  Process ask(Command({"ask", campaign, "--jsonl", "--questions", "9"}));
  AnswerByParity(ask, 2);
  const std::string third = ask.ReadLine().value();
  ask.Write("skip\nundo\n");
  ask.ReadLine();
  EXPECT_EQ(ask.ReadLine(), third);
  ask.Signal(SIGINT);
  const Process::Outcome outcome = ask.Wait(/*close_input=*/false);
  EXPECT_EQ(outcome.exit_code, 130);
  EXPECT_THAT(outcome.err,
              HasSubstr(fmt::format("akin ask {} --jsonl --questions 7 --data-dir {}\n", campaign, place[1])));
  EXPECT_EQ(Akin({"ask", campaign, "--jsonl"}), third);
}

TEST_F(CommandLineTest, CtrlCCancelsTheJobAndLeavesNothing) {
  Process cluster(LongCluster());
  ASSERT_TRUE(AJobRuns());
  cluster.Signal(SIGINT);
  EXPECT_EQ(cluster.Wait().exit_code, 130);
  EXPECT_FALSE(std::filesystem::exists(out));
  EXPECT_EQ(Stored(), "");
}

TEST_F(CommandLineTest, NextCommandDeletesWhatAKilledOneLeftAndNothingElse) {
  Akin({"cluster", blobs, "-k", "2", "--keep"});
  const std::string kept = Stored();
  Process cluster(LongCluster());
  ASSERT_TRUE(AJobRuns());
  EXPECT_THAT(Stored(), HasSubstr("large.csv"));
  cluster.Signal(SIGKILL);
  cluster.Wait();
  EXPECT_EQ(Stored(), kept);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path() / "data/temporaries"));
}

TEST_F(CommandLineTest, KilledCommandsDatasetStaysIfACampaignHasComeToUseIt) {
  Process cluster(LongCluster());
  ASSERT_TRUE(AJobRuns());
  const std::string campaign = Akin({"campaigns", "create", "datasets/1", "-k", "2"});
  cluster.Signal(SIGKILL);
  cluster.Wait();
  EXPECT_EQ(Akin({"jobs", "list"}), "");
  EXPECT_THAT(Akin({"campaigns", "get", campaign}), HasSubstr("datasets/1"));
}

TEST_F(CommandLineTest, WebAddressIsRefusedAsAServer) {
  place = {"--server", "http://127.0.0.1:0"};
  const Process::Outcome outcome = Try({"jobs", "list"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("HOST:PORT"));
}

TEST_F(CommandLineTest, BadInputNamesItsCauseStoresNothingAndLeavesTheServerUp) {
  const ServerProcess server;
  place = {"--server", server.address()};
  const std::vector<std::tuple<Words, int, std::string>> cases = {
      {{"cluster", scratch.Write("empty.csv", "x,y\n"), "-k", "2"}, 2, "no rows"},
      {{"cluster", scratch.Write("ragged.csv", "x,y\n1,2\n3,4\n5,6,7\n8,9\n"), "-k", "2"}, 2, "line 4"},
      {{"cluster", scratch.Write("inf.csv", "x,y\n1,2\n3,inf\n5,6\n"), "-k", "2"}, 2, "inf"},
      {{"cluster", scratch.Write("few.csv", "x,y\n1,2\n1,2\n3,4\n3,4\n"), "-k", "3", "--keep"}, 2, "distinct"},
      {{"cluster", blobs, "-k", "2", "--method", "magic"}, 2, "magic"},
      {{"cluster", blobs, "-k", "2", "--label", "color"}, 2, "color"},
      {{"cluster", blobs, "-k", "2", "--out", blobs}, 2, "is an input"},
      {{"cluster", blobs, "-k", "2", "--out", scratch.path() / "absent/out.csv"}, 3, "Cannot write"},
      {{"cluster", scratch.path() / "absent.csv"}, 3, "absent.csv"},
      {{"ask", blobs, "--strategy", "magic"}, 2, "magic"},
      {{"ask", "campaigns/77"}, 3, "campaigns/77"},
  };
  for (const auto& [words, exit_code, cause] : cases) {
    const Process::Outcome outcome = Try(words);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(Stored(), "");
}

TEST_F(CommandLineTest, ImportedLabelsNameTheClustersThatPredictReports) {
  const std::string campaign = NewCampaign();
  Akin({"campaigns", "import", campaign, scratch.Write("known.csv", "name,label\np0,low\np2,low\np1,high\np3,high\n")});
  const std::string snapshot = Akin({"campaigns", "snapshot", campaign});
  EXPECT_THAT(Akin({"predict", snapshot, scratch.Write("new.csv", "name,x,y\n=1+1,10.5,10.5\nb,0.5,0.5\n")}),
              testing::MatchesRegex("row,name,cluster,cluster_name,confidence\n0,'=1\\+1,.,high,.*\n1,b,.,low,.*"));
}

TEST_F(CommandLineTest, LabelledRowsImportByNumber) {
  const std::string campaign = NewCampaign();
  Akin({"campaigns", "import", campaign, scratch.Write("known.csv", "row,label,left\n0,a,1\n1,b,1\n3,b,0\n")});
  EXPECT_THAT(Akin({"campaigns", "get", campaign}), HasSubstr("2 constraints"));
}

TEST_F(CommandLineTest, ExportedConstraintsImportIntoAnotherCampaign) {
  const std::string first = NewCampaign();
  Akin({"campaigns", "rule", first, "0", "2", "same"});
  Akin({"campaigns", "rule", first, "0", "1", "same"});
  Akin({"campaigns", "change", first, "2", "different"});
  Akin({"campaigns", "export", first, "--history", "--out", out});
  const std::string second = NewCampaign();
  Akin({"campaigns", "import", second, out});
  EXPECT_THAT(Akin({"campaigns", "history", second}),
              testing::MatchesRegex("Id[^\n]*\n1 +0 +2 +same[^\n]*ruling[^\n]*\n2 +0 +1 +different[^\n]*ruling[^\n]*"));
}

TEST_F(CommandLineTest, SimulateReachesTheLabelsAndPlotsEachSetting) {
  const std::string plot = scratch.path() / "curves.svg";
  EXPECT_THAT(Akin({"simulate", blobs, "-k", "2", "--label", "kind", "--questions", "10", "--every", "5", "--batch",
                    "1,4", "--json", "--plot", plot}),
              HasSubstr(R"("batch": 4, "batching": "matching", "wrong": 0, "questions": 10, "ari": 1,)"));
  EXPECT_THAT(Contents(plot), HasSubstr("batches of 4 by matching"));
  EXPECT_EQ(Stored(), "");
}

}  // namespace
}  // namespace akin
