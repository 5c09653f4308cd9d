#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "server/engine/questions/answer_graph.h"

namespace akin {

// What the answers say at one moment, as plain arrays that are cheap to copy and can be read on any thread.
struct Knowledge {
  // An answer that is not a skip, between two of `rows`.
  struct Link {
    int left = 0;
    int right = 0;
    bool same = false;
    bool holds = true;
    bool direct = false;  // See Separation.
    bool loose = false;
  };

  // The starting rows, then every other row that an answer names.
  std::vector<RowIndex> rows;
  // For each of `rows`, counted from 0. Rows of one group are known to belong together.
  std::vector<int> group;
  // For each group, its place in `clusters`, or -1 while it is open: not yet known to be any neighborhood.
  std::vector<int> neighborhood;
  // The id of each neighborhood.
  std::vector<int> clusters;
  std::vector<Link> links;
  int answers = 0;
  // No neighborhood has had this id or a higher one.
  int unused_id = 0;
  double error_rate = 0;
  // Whether there may be clusters that no neighborhood stands for.
  bool incomplete = true;
  // The most questions that placing one row should take.
  int patience = 1;

  int neighborhoods() const { return static_cast<int>(clusters.size()); }
  int NeighborhoodOf(int row_index) const { return neighborhood[group[row_index]]; }
};

// How many answers' worth say that two neighborhoods differ. An answer is direct if it was asked about the two. The
// others were given while placing a row, and say much less: a row whose "different" was wrong goes on to the other
// neighborhood, so two halves of one cluster gather them too.
class Separation {
 public:
  void Add(bool same, bool direct);
  float value() const;

 private:
  int net_direct_ = 0;
  int indirect_ = 0;
};

struct EvidenceOptions {
  int clusters = 0;  // 0 means unknown.
  // A typical row of each cluster that the data shows without answers. Each is a neighborhood from the start.
  std::vector<RowIndex> starts;
  // Which of those clusters a row lies in.
  std::function<int(RowIndex)> start_of;
  // Whether a row must be denied by every neighborhood to found one.
  bool exhaustive = false;
};

// Decides which groups of an AnswerGraph are neighborhoods. A row founds one when it has been denied by as many as
// it usually takes to find a row's own, so that a new cluster does not cost a question for each old one; two that
// are the same cluster merge when a later answer says so.
class Evidence {
 public:
  struct Founded {
    int id = 0;
    int group = 0;
    int node = 0;  // A member, to follow if the group is merged away.
  };

  explicit Evidence(EvidenceOptions options);

  void Add(const Answer& answer);
  // Whether these answers, taken alone, would mostly stay outside the neighborhoods.
  bool AreScattered(std::span<const Answer> answers) const;

  const AnswerGraph& graph() const { return graph_; }
  int answers() const { return static_cast<int>(graph_.answers().size()); }
  // By ascending id.
  const std::vector<Founded>& neighborhoods() const { return founded_; }
  // The place of a group in neighborhoods(), or -1.
  int PlaceOf(int group) const { return group < std::ssize(place_) ? place_[group] : -1; }
  // The same, but an open group that all but one of all k neighborhoods deny belongs to that one.
  int HomeOf(int group) const;
  // How many neighborhoods a group is known to differ from.
  int Denials(int group) const;
  // A starting row that no answer has been about: its neighborhood is only a guess.
  bool Untouched(int group) const;
  std::optional<Verdict> Implied(RowIndex left, RowIndex right) const;
  // Infinite if a ruling parts them.
  float SeparationOf(int group, int other) const;

  // 0 until an answer is overruled.
  double error_rate() const;
  int patience() const;
  bool incomplete() const;
  // Answers that earlier ones implied or contradicted, and the index of the last of them, or -1.
  int checks() const { return checks_; }
  AnswerIndex last_check() const { return last_check_; }
  // Answers that two neighborhoods, not known to differ, do.
  int fruitless_merges() const { return fruitless_merges_; }

  Knowledge Know() const;
  // For each neighborhood, whether it is a cluster. While there are more than k, the smallest of those that some
  // other does not deny are not: their rows are labelled like open ones.
  std::vector<bool> Standing() const;
  // Know(), with only those as neighborhoods.
  Knowledge KnowStanding() const;

 private:
  int UntouchedCount() const;
  void FollowMerges();
  void FoundIfDistinct(int group);
  // Gives up the neighborhood of a starting row if it is untouched, and says whether it was.
  bool Retire(int start);
  void RetireIfCovered(RowIndex placed);
  void Index();
  bool AllKnownToDiffer() const;

  EvidenceOptions options_;
  AnswerGraph graph_;
  std::vector<Founded> founded_;
  std::vector<int> place_;
  int next_id_ = 0;
  // How many neighborhoods were founded by groups that the loop did not build.
  int established_ = 0;
  int fruitless_merges_ = 0;
  // How many rows were placed after each number of denials.
  std::vector<int> placed_after_;
  // For each starting cluster, how many of its rows were placed while its own starting row was untouched.
  std::vector<int> covered_;
  std::vector<bool> direct_;
  // For each node, whether a loose answer names it.
  std::vector<bool> loose_;
  int checks_ = 0;
  AnswerIndex last_check_ = -1;
  int contradictions_ = 0;
  mutable std::optional<bool> all_known_to_differ_;
};

}  // namespace akin
