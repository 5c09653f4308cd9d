#include "client/cli/cluster_plot.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "client/cli/svg.h"
#include "client/cli/terminal.h"

namespace akin::cli {
namespace {

constexpr int64_t kMostDots = 20'000;
constexpr double kMapSize = 640;
constexpr double kMapLeft = 24;
constexpr double kMapTop = 56;
constexpr double kKeyLeft = kMapLeft + kMapSize + 32;
constexpr double kKeyWidth = 400;
constexpr double kKeyStep = 20;
constexpr int kMostKeyLines = 31;

struct Dots {
  std::vector<double> x;
  std::vector<double> y;
};

// Past the fixed colors, each hue lies a golden angle from the last.
std::string ClusterColor(int id) {
  if (id < std::ssize(kPlotColors)) return kPlotColors[id];
  const auto channel = [&](double phase) { return std::lround(120 - (90 * std::cos((2.39996 * id) + phase))); };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(2.0944), channel(4.1888));
}

// Each cluster's rows on the page, with one scale for both axes.
std::map<int, Dots> DotsByCluster(const v1::Layout& layout) {
  const auto [left, right] = std::ranges::minmax(layout.x());
  const auto [low, high] = std::ranges::minmax(layout.y());
  const double scale = kMapSize / std::max({right - left, high - low, 1e-6F});
  std::map<int, Dots> dots;
  for (int row = 0; row < layout.rows_size(); ++row) {
    Dots& own = dots[layout.clusters(row)];
    own.x.push_back(kMapLeft + (kMapSize / 2) + (scale * (layout.x(row) - ((left + right) / 2))));
    own.y.push_back(kMapTop + (kMapSize / 2) - (scale * (layout.y(row) - ((low + high) / 2))));
  }
  return dots;
}

std::string SvgDots(const Dots& dots, int cluster, double radius) {
  std::string svg = fmt::format("<g fill=\"{}\" fill-opacity=\"0.7\">\n", ClusterColor(cluster));
  for (size_t i = 0; i < dots.x.size(); ++i) {
    svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\"/>\n", dots.x[i], dots.y[i], radius);
  }
  return svg + "</g>\n";
}

double MedianOf(std::vector<double> values) {
  std::ranges::nth_element(values, values.begin() + (std::ssize(values) / 2));
  return values[values.size() / 2];
}

// The cluster's id on a white halo, amid its rows.
std::string SvgTag(const Dots& dots, int cluster) {
  const std::string text = SvgText(MedianOf(dots.x), MedianOf(dots.y) + 5, "middle", std::to_string(cluster), 14);
  return fmt::format("<g font-weight=\"bold\"><g stroke=\"white\" stroke-width=\"3\">{0}</g>{0}</g>\n", text);
}

std::string SvgKey(const v1::Result& result) {
  std::string svg;
  const int lines = std::min(result.clusters_size(), kMostKeyLines);
  for (int line = 0; line < lines; ++line) {
    const v1::Cluster& cluster = result.clusters(line);
    const double y = kMapTop + (kKeyStep * (line + 0.5));
    std::string about = cluster.display_name();
    if (about.empty() && !cluster.traits().empty()) about = cluster.traits(0).phrase();
    svg += SvgDots({{kKeyLeft}, {y - 4}}, cluster.id(), 6);
    svg += SvgText(kKeyLeft + 14, y, "start",
                   OneLine(fmt::format("{} ({} rows) {}", cluster.id(), cluster.size(), about), 56));
  }
  if (result.cluster_count() > lines) {
    svg += SvgText(kKeyLeft + 14, kMapTop + (kKeyStep * (lines + 0.5)), "start",
                   fmt::format("and {} more", result.cluster_count() - lines));
  }
  return svg;
}

std::string PlotClusters(const v1::Result& result, const v1::Layout& layout) {
  std::string title =
      fmt::format("{} rows in {} clusters, by {}", result.row_count(), result.cluster_count(), result.method());
  if (layout.rows_size() < result.row_count()) title += fmt::format("; {} of them are drawn", layout.rows_size());
  std::string svg = SvgText(kMapLeft, 30, "start", title, 16);
  const std::map<int, Dots> clusters = DotsByCluster(layout);
  const double radius = std::clamp(120 / std::sqrt(layout.rows_size()), 1.2, 4.0);
  for (const auto& [cluster, dots] : clusters) svg += SvgDots(dots, cluster, radius);
  if (std::ssize(clusters) <= kMostKeyLines) {
    for (const auto& [cluster, dots] : clusters) svg += SvgTag(dots, cluster);
  }
  return SvgDocument(kKeyLeft + kKeyWidth, kMapTop + kMapSize + kMapLeft, svg + SvgKey(result));
}

}  // namespace

void PlotFlag::Declare(const Command& command) {
  command.Under("Output").Text("--plot FILE.svg", "Draw the rows in their clusters' colors", path);
}

absl::Status PlotFlag::Check(const std::vector<client::File>& inputs, const OutFlags& out) const {
  if (!path.empty() && path == out.path) return absl::InvalidArgumentError("--plot and --out need a file each.");
  return CheckPlotWritable(path, inputs);
}

absl::Status PlotFlag::Draw(Session& session, const v1::Result& result) const {
  if (path.empty()) return absl::OkStatus();
  v1::StreamLayoutRequest request;
  request.set_source(result.name());
  request.set_max_rows(kMostDots);
  ASSIGN_OR_RETURN(const v1::Layout layout, session.results().Layout(request));
  return WriteFile(path, [&](const Sink& sink) { return sink(PlotClusters(result, layout)); });
}

}  // namespace akin::cli
