#include "client/cli/svg.h"

#include <absl/strings/str_replace.h>

#include "client/cli/terminal.h"

namespace akin::cli {

std::string SvgDocument(double width, double height, std::string_view body) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n{2}</svg>\n",
      width, height, body);
}

std::string SvgText(double x, double y, std::string_view anchor, std::string_view text, int size) {
  const std::string escaped = absl::StrReplaceAll(OneLine(text, 120), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" font-size="{}">{}</text>)"
                     "\n",
                     x, y, anchor, size, escaped);
}

}  // namespace akin::cli
