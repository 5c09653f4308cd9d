#include "server/engine/questions/answer_graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/engine/core/random.h"

namespace akin {
namespace {

using enum Verdict;

AnswerGraph GraphOf(std::initializer_list<Answer> answers) {
  AnswerGraph graph;
  for (const Answer& answer : answers) graph.Add(answer);
  return graph;
}

bool Together(const AnswerGraph& graph, RowIndex left, RowIndex right) {
  return graph.node(graph.NodeOf(left)).group == graph.node(graph.NodeOf(right)).group;
}

TEST(AnswerGraph, TwoAnswersOverruleOne) {
  const AnswerGraph graph = GraphOf({{1, 0, kSame}, {2, 0, kSame}, {9, 0, kDifferent}, {9, 1, kSame}, {9, 2, kSame}});
  EXPECT_TRUE(Together(graph, 9, 0));
  EXPECT_TRUE(graph.Overruled(2));
  EXPECT_THAT(graph.ChainAgainst(2), testing::ElementsAre(3, 0));
}

TEST(AnswerGraph, AWrongMergeIsUndone) {
  const AnswerGraph graph = GraphOf({{1, 0, kSame},
                                     {2, 0, kSame},
                                     {2, 1, kSame},
                                     {6, 5, kSame},
                                     {7, 5, kSame},
                                     {7, 6, kSame},
                                     {5, 0, kSame},
                                     {6, 1, kDifferent}});
  EXPECT_FALSE(Together(graph, 5, 0));
  EXPECT_TRUE(Together(graph, 5, 6));
  EXPECT_TRUE(Together(graph, 0, 1));
}

TEST(AnswerGraph, OnlyALaterRulingOverrulesARuling) {
  AnswerGraph graph = GraphOf({{0, 1, kDifferent, 0, true}, {0, 1, kSame}, {0, 1, kSame}, {0, 1, kSame}});
  EXPECT_FALSE(Together(graph, 0, 1));
  graph.Add({0, 1, kSame, 0, true});
  EXPECT_TRUE(Together(graph, 0, 1));
}

// A chain leads from one row of the overruled answer to the other, holds, and implies the opposite.
void ExpectChainContradicts(const AnswerGraph& graph, AnswerIndex overruled) {
  int node = graph.LeftNode(overruled);
  int denials = 0;
  for (const AnswerIndex step : graph.ChainAgainst(overruled)) {
    ASSERT_TRUE(graph.LeftNode(step) == node || graph.RightNode(step) == node);
    EXPECT_FALSE(graph.Overruled(step));
    denials += graph.answers()[step].verdict == kDifferent ? 1 : 0;
    node = graph.OtherEnd(step, node);
  }
  EXPECT_EQ(node, graph.RightNode(overruled));
  EXPECT_EQ(denials, graph.answers()[overruled].verdict == kSame ? 1 : 0);
}

TEST(AnswerGraph, AmidRandomAnswersTruthfulRulingsHoldAndEveryConflictHasAChain) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    AnswerGraph graph;
    for (int count = 0; count < 80; ++count) {
      const RowIndex left = random.Below(20);
      const RowIndex right = (left + 1 + random.Below(19)) % 20;
      const bool ruling = random.Below(5) == 0;
      const bool same = (left % 3 == right % 3) != (!ruling && random.Below(3) == 0);
      graph.Add({left, right, same ? kSame : kDifferent, 0, ruling});
    }
    for (AnswerIndex answer = 0; answer < 80; ++answer) {
      if (!graph.Overruled(answer)) continue;
      EXPECT_FALSE(graph.answers()[answer].ruling) << "seed " << seed;
      ExpectChainContradicts(graph, answer);
    }
  }
}

}  // namespace
}  // namespace akin
