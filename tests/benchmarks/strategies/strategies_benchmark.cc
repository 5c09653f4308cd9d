// Answers the question loop from the labels of CSV files, and prints Markdown tables of how good its clusters get.
//
//   strategies_benchmark SEEDS STRATEGY[:BATCH[:top]],... FILE.csv...
//
// A file has a header, numbers, and the label last. Its columns are standardized, and k is given. In place of a
// strategy, the name of a constrained method runs that method on as many random pairs.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "server/engine/core/parallel.h"
#include "server/engine/metrics/agreement.h"
#include "server/engine/questions/question_loop.h"
#include "tests/benchmarks/strategies/constrained_methods.h"
#include "tests/server/engine/constraints/true_pairs.h"

namespace akin {
namespace {

constexpr std::array kBudgets = {10, 30, 50, 100, 150, 200};
// ARI, NMI and pairwise F (down) at each budget.
using Curves = Eigen::Array<double, 3, kBudgets.size()>;

struct LabelledSet {
  std::shared_ptr<const Points> points;
  Labels labels;
  int classes = 0;
};

void Standardize(Matrix& values) {
  for (auto column : values.colwise()) {
    const Eigen::Array<bool, Eigen::Dynamic, 1> known = column.array().isFinite();
    const double mean = known.select(column, 0).sum() / static_cast<double>(known.count());
    column = known.select(column.array() - mean, 0);
    column = column.normalized() * std::sqrt(column.size());
  }
}

LabelledSet ReadSet(const std::string& path) {
  LabelledSet set;
  std::map<std::string, int> classes;
  std::vector<double> cells;
  std::ifstream file(path);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::vector<std::string> fields = absl::StrSplit(line, ',');
    set.labels.push_back(classes.emplace(fields.back(), classes.size()).first->second);
    fields.pop_back();
    for (const std::string& field : fields) {
      if (!absl::SimpleAtod(field, &cells.emplace_back())) cells.back() = NAN;
    }
  }
  Matrix values = MatrixView(cells.data(), std::ssize(set.labels), std::ssize(cells) / std::ssize(set.labels));
  Standardize(values);
  set.points = std::make_shared<DensePoints<double>>(std::move(values));
  set.classes = static_cast<int>(classes.size());
  return set;
}

Eigen::Array3d Score(const LabelledSet& set, const Clustering& clustering) {
  const Agreement scores = MeasureAgreement(set.labels, clustering.assignments.labels);
  return {scores.ari, scores.nmi, scores.by_pair.f};
}

Curves ClusterRandomPairs(const LabelledSet& set, const std::string& method, std::uint64_t seed) {
  Curves curves;
  for (int point = 0; point < curves.cols(); ++point) {
    const std::vector<PairConstraint> pairs = TruePairs(set.labels, kBudgets[point], seed);
    curves.col(point) =
        Score(set, ClusterWith(method, set.points, pairs, {.clusters = set.classes, .seed = seed}).value());
  }
  return curves;
}

Curves Simulate(const LabelledSet& set, const std::string& setting, std::uint64_t seed) {
  if (std::ranges::count(kConstrainedMethods, setting) > 0) return ClusterRandomPairs(set, setting, seed);
  const std::vector<std::string> parts = absl::StrSplit(setting, ':');
  const int batch = parts.size() > 1 ? std::stoi(parts[1]) : 1;
  const QuestionLoopOptions options{.clusters = set.classes,
                                    .strategy = parts[0],
                                    .batching = parts.back() == "top" ? Batching::kTop : Batching::kMatching,
                                    .seed = seed};
  Run run;
  const auto loop = QuestionLoop::Create(set.points, options, run).value();
  Curves curves;
  int asked = 0;
  for (int point = 0; point < curves.cols(); ++point) {
    while (asked < kBudgets[point]) {
      const std::vector<Question> questions = loop->Propose(std::min(batch, kBudgets[point] - asked), 0, {});
      if (questions.empty()) break;
      for (const auto& [left, right, check] : questions) {
        const Verdict verdict = set.labels[left] == set.labels[right] ? Verdict::kSame : Verdict::kDifferent;
        if (!loop->Record({left, right, verdict}).ok()) std::abort();
        ++asked;
      }
    }
    curves.col(point) = Score(set, loop->Snapshot()->Cluster(run).value());
  }
  return curves;
}

void PrintTables(const std::string& title, const std::vector<std::string>& settings,
                 const std::vector<Curves>& curves) {
  constexpr std::array kScores = {"ARI", "NMI", "F"};
  for (int score = 0; score < std::ssize(kScores); ++score) {
    fmt::print("\n| {} {} | {} | mean |\n|", title, kScores[score], fmt::join(kBudgets, " | "));
    for (std::size_t column = 0; column < kBudgets.size() + 2; ++column) fmt::print(" --- |");
    for (std::size_t i = 0; i < settings.size(); ++i) {
      const Eigen::ArrayXd curve = curves[i].row(score);
      fmt::print("\n| {} | {:.3f} | {:.3f} |", settings[i], fmt::join(curve, " | "), curve.mean());
    }
    fmt::print("\n");
  }
}

void Compare(int seeds, const std::vector<std::string>& settings, const std::vector<std::string>& paths) {
  std::vector<Curves> means(settings.size(), Curves::Zero());
  for (const std::string& path : paths) {
    const LabelledSet set = ReadSet(path);
    std::vector<Curves> curves(settings.size(), Curves::Zero());
    for (std::size_t i = 0; i < settings.size(); ++i) {
      for (int seed = 0; seed < seeds; ++seed) curves[i] += Simulate(set, settings[i], seed) / seeds;
      means[i] += curves[i] / static_cast<double>(paths.size());
    }
    PrintTables(std::filesystem::path(path).stem(), settings, curves);
  }
  PrintTables("mean", settings, means);
}

}  // namespace
}  // namespace akin

int main(int count, char** arguments) {
  if (count < 4) {
    fmt::print(stderr, "Usage: strategies_benchmark SEEDS STRATEGY[:BATCH[:top]],... FILE.csv...\n");
    return 2;
  }
  akin::WithThreads(1, [&] {
    akin::Compare(std::stoi(arguments[1]), absl::StrSplit(arguments[2], ','), {arguments + 3, arguments + count});
  });
}
