#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace akin::cli {

inline constexpr std::array kScoreNames = {"ARI", "NMI", "Pairwise F"};
using Scores = std::array<double, kScoreNames.size()>;

struct Curve {
  std::string name;
  std::vector<Scores> scores;  // One for each number of questions.
};

// An SVG picture with a panel for each score against the ascending `questions`.
std::string PlotCurves(const std::string& title, const std::vector<int64_t>& questions,
                       const std::vector<Curve>& curves);

}  // namespace akin::cli
