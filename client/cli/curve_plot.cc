#include "client/cli/curve_plot.h"

#include <algorithm>
#include <cmath>

#include "client/cli/svg.h"
#include "client/cli/terminal.h"

namespace akin::cli {
namespace {

constexpr double kPanelWidth = 270;
constexpr double kPanelHeight = 240;
constexpr double kMargin = 50;
constexpr double kTop = 66;
constexpr double kLegendTop = kTop + kPanelHeight + 62;
constexpr double kLegendStep = 20;

std::string SvgLine(const std::string& points, std::string_view style) {
  return fmt::format(R"(<polyline points="{}" fill="none" {}/>)"
                     "\n",
                     points, style);
}

std::string CurveStyle(size_t index) {
  constexpr std::array kDashes = {"none", "6 3", "2 3", "9 3 2 3"};
  return fmt::format(R"(stroke="{}" stroke-dasharray="{}" stroke-width="2")", kPlotColors[index % kPlotColors.size()],
                     kDashes[index / kPlotColors.size() % kDashes.size()]);
}

// 1, 2 or 5 times a power of ten, for at most six steps.
int64_t TickStep(int64_t range) {
  for (int64_t power = 1;; power *= 10) {
    for (const int64_t factor : {1, 2, 5}) {
      if (6 * factor * power >= range) return factor * power;
    }
  }
}

std::string Panel(size_t score, const std::vector<int64_t>& questions, const std::vector<Curve>& curves) {
  int lowest_tenth = 9;
  for (const Curve& curve : curves) {
    for (const Scores& scores : curve.scores)
      lowest_tenth = std::min(lowest_tenth, static_cast<int>(std::floor(10 * scores[score])));
  }
  const double left = kMargin + score * (kPanelWidth + kMargin);
  const double bottom = kTop + kPanelHeight;
  const auto x = [&](int64_t asked) { return left + kPanelWidth * asked / questions.back(); };
  const auto y = [&](double value) {
    return bottom - kPanelHeight * (10 * value - lowest_tenth) / (10 - lowest_tenth);
  };

  std::string svg = SvgText(left + kPanelWidth / 2, kTop - 12, "middle", kScoreNames[score], 14);
  svg += SvgText(left + kPanelWidth / 2, bottom + 36, "middle", "Questions");
  for (int tenth = lowest_tenth; tenth <= 10; ++tenth) {
    svg +=
        SvgLine(fmt::format("{0},{2:.1f} {1},{2:.1f}", left, left + kPanelWidth, y(tenth / 10.0)), R"(stroke="#ddd")");
    svg += SvgText(left - 6, y(tenth / 10.0) + 4, "end", fmt::format("{:.1f}", tenth / 10.0));
  }
  for (int64_t asked = 0; asked <= questions.back(); asked += TickStep(questions.back())) {
    svg += SvgLine(fmt::format("{0:.1f},{1} {0:.1f},{2}", x(asked), kTop, bottom), R"(stroke="#eee")");
    svg += SvgText(x(asked), bottom + 17, "middle", std::to_string(asked));
  }
  for (size_t index = 0; index < curves.size(); ++index) {
    std::string points;
    for (size_t step = 0; step < questions.size(); ++step) {
      points += fmt::format("{:.1f},{:.1f} ", x(questions[step]), y(curves[index].scores[step][score]));
    }
    svg += SvgLine(points, CurveStyle(index));
  }
  return svg;
}

}  // namespace

std::string PlotCurves(const std::string& title, const std::vector<int64_t>& questions,
                       const std::vector<Curve>& curves) {
  const double width = kScoreNames.size() * (kPanelWidth + kMargin) + kMargin / 2;
  std::string svg = SvgText(kMargin, 26, "start", title, 16);
  for (size_t score = 0; score < kScoreNames.size(); ++score) svg += Panel(score, questions, curves);
  for (size_t index = 0; index < curves.size(); ++index) {
    const double y = kLegendTop + kLegendStep * index;
    svg += SvgLine(fmt::format("{0},{2} {1},{2}", kMargin, kMargin + 30, y - 4), CurveStyle(index));
    svg += SvgText(kMargin + 38, y, "start", curves[index].name);
  }
  return SvgDocument(width, kLegendTop + kLegendStep * curves.size(), svg);
}

}  // namespace akin::cli
