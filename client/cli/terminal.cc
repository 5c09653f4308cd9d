#include "client/cli/terminal.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cwchar>

namespace akin::cli {
namespace {

struct Character {
  wchar_t code = 0;
  size_t bytes = 1;
  int width = 1;  // Negative if it is not valid, or not for display.
};

Character FirstCharacter(std::string_view text) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  Character character{.width = -1};
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&character.code, text.data(), text.size(), &state);
  const wchar_t code = character.code;
  if (bytes >= 1 && bytes <= text.size()) {
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    const bool controls = code < 0x20 || (code >= 0x7F && code < 0xA0);
    character.bytes = bytes;
    character.width = reorders || controls ? -1 : std::abs(wcwidth(code));
  }
  uselocale(before);
  return character;
}

// The size of the longest start of `text` that fits `width` columns.
size_t FittingBytes(std::string_view text, int width) {
  size_t size = 0;
  while (size < text.size()) {
    const Character character = FirstCharacter(text.substr(size));
    width -= std::max(character.width, 0);
    if (width < 0) break;
    size += character.bytes;
  }
  return size;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    if (text.starts_with("\x1b[")) {  // Its parameters go too, so that colored text reads as plain text.
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;:?", 2), text.size() - 1) + 1);
      continue;
    }
    const Character character = FirstCharacter(text);
    if (character.width >= 0 || character.code == '\n') printable += text.substr(0, character.bytes);
    if (character.code == '\t') printable += ' ';
    text.remove_prefix(character.bytes);
  }
  return printable;
}

std::string OneLine(std::string_view text, int width) {
  std::string line = Printable(text);
  std::ranges::replace(line, '\n', ' ');
  return FittingBytes(line, width) == line.size() ? line : line.substr(0, FittingBytes(line, width - 1)) + "…";
}

std::vector<std::string> Wrap(std::string_view text, int width) {
  std::vector<std::string> lines;
  for (const std::string& paragraph : std::vector<std::string>(absl::StrSplit(Printable(text), '\n'))) {
    std::string_view rest = paragraph;
    do {
      size_t size = FittingBytes(rest, std::max(width, 2));
      const size_t space = size < rest.size() ? rest.rfind(' ', size) : std::string_view::npos;
      const bool at_space = space != std::string_view::npos && space > 0;
      if (at_space) size = space;
      lines.emplace_back(rest.substr(0, size));
      rest.remove_prefix(size + (at_space ? 1 : 0));
    } while (!rest.empty());
  }
  return lines;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    width += std::max(character.width, 0);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string Padded(const std::string& text, int width) {
  return text + std::string(std::max(width - DisplayWidth(text), 0), ' ');
}

int TerminalWidth() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 120;
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-./:=@,+").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void PrintRaw(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); }

void Print(std::string_view line) { PrintRaw(Printable(line) + '\n'); }

void Notice(std::string_view line) {
  std::fflush(stdout);
  std::fputs((Printable(line) + '\n').c_str(), stderr);
}

void PrintTable(const Table& rows, int indent) {
  constexpr int kWidestCell = 48;
  std::vector<int> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], DisplayWidth(OneLine(row[column], kWidestCell)));
    }
  }
  for (const std::vector<std::string>& row : rows) {
    std::string lead(indent, ' ');
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      lead += Padded(OneLine(row[column], kWidestCell), widths[column] + 2);
    }
    const int used = DisplayWidth(lead);
    const int room = isatty(STDOUT_FILENO) != 0 ? std::max(TerminalWidth() - used - 1, 24) : 1 << 20;
    for (const std::string& piece : Wrap(row.back(), room)) {
      std::string line = std::exchange(lead, std::string(used, ' ')) + piece;
      absl::StripTrailingAsciiWhitespace(&line);
      Print(line);
    }
  }
}

ProgressBar::~ProgressBar() {
  if (!stage_.empty()) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::Show(const std::string& stage, double fraction) {
  static const bool kOnTerminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (!kOnTerminal || (stage == stage_ && now - drawn_ < std::chrono::milliseconds(50))) return;
  stage_ = stage;
  drawn_ = now;
  constexpr int kCells = 24;
  std::string line = stage;
  if (fraction >= 0) {
    const int full = static_cast<int>(std::min(fraction, 1.0) * kCells);
    line = fmt::format("{:█<{}}{:░<{}} {:3.0f}%  {}", "", full, "", kCells - full, 100 * fraction, stage);
  }
  std::fputs(("\r" + OneLine(line, std::min(TerminalWidth(), 80) - 1) + "\x1b[K").c_str(), stderr);
}

}  // namespace akin::cli
