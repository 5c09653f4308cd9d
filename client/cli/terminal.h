#pragma once

// Text for people. Whatever is printed through here has lost its control sequences, so users' cells stay text.

#include <fmt/format.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace akin::cli {

// `text` without escape sequences, bidirectional overrides and control characters other than line breaks.
std::string Printable(std::string_view text);
// Printable, on one line, and cut to `width` columns.
std::string OneLine(std::string_view text, int width);
// Printable lines of at most `width` columns, broken between words where it can.
std::vector<std::string> Wrap(std::string_view text, int width);
int DisplayWidth(std::string_view text);
std::string Padded(const std::string& text, int width);
int TerminalWidth();
// The word, quoted if a shell would otherwise change it.
std::string ShellWord(const std::string& word);
// "1 row", "2 rows".
std::string Counted(int64_t count, std::string_view noun);

// A line on standard output, or on standard error.
void Print(std::string_view line);
void Notice(std::string_view line);
// Bytes on standard output, unchanged.
void PrintRaw(std::string_view bytes);

using Table = std::vector<std::vector<std::string>>;
// Aligned columns, the last of them wrapped to fit a terminal.
void PrintTable(const Table& rows, int indent = 0);

// A bar on standard error, if that is a terminal. It is erased with the object.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // A negative fraction shows the stage alone.
  void Show(const std::string& stage, double fraction = -1);

 private:
  std::string stage_;
  std::chrono::steady_clock::time_point drawn_;
};

}  // namespace akin::cli
