#pragma once

#include <array>
#include <string>
#include <string_view>

namespace akin::cli {

// Okabe and Ito's colors, which color-blind readers can tell apart.
inline constexpr std::array kPlotColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

// A whole picture on white.
std::string SvgDocument(double width, double height, std::string_view body);

// Any text, escaped and cut to one line.
std::string SvgText(double x, double y, std::string_view anchor, std::string_view text, int size = 12);

}  // namespace akin::cli
