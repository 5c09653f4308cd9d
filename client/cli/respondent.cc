#include "client/cli/respondent.h"

#include <absl/strings/ascii.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <map>

#include "client/cli/json.h"
#include "client/cli/summary.h"
#include "client/cli/terminal.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

// What has arrived on standard input; nothing at its end.
absl::StatusOr<std::string> ReadInput(const std::stop_token& stop) {
  RETURN_IF_ERROR(client::AwaitInput(STDIN_FILENO, stop));
  std::array<char, 4096> buffer{};
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (count < 0) return client::SystemError("read the answers");
  return std::string(buffer.data(), count);
}

std::optional<Reply> ParseReply(const std::string& word) {
  static const std::map<std::string, Reply> kReplies = {
      {"same", Reply::kSame},   {"y", Reply::kSame},    {"different", Reply::kDifferent},
      {"n", Reply::kDifferent}, {"skip", Reply::kSkip}, {"s", Reply::kSkip},
      {"undo", Reply::kUndo},   {"u", Reply::kUndo},    {"quit", Reply::kQuit},
      {"q", Reply::kQuit},      {"\x04", Reply::kQuit}};
  const auto found = kReplies.find(absl::AsciiStrToLower(word));
  return found == kReplies.end() ? std::nullopt : std::optional(found->second);
}

class WordReader {
 public:
  absl::StatusOr<Reply> Read(const std::stop_token& stop) {
    constexpr size_t kLongestLine = 1024;
    while (true) {
      while (unread_.find('\n') == std::string::npos && unread_.size() < kLongestLine) {
        ASSIGN_OR_RETURN(const std::string more, ReadInput(stop));
        if (more.empty() && unread_.empty()) return Reply::kQuit;
        unread_ += more.empty() ? "\n" : more;
      }
      std::string word = unread_.substr(0, unread_.find('\n'));
      unread_.erase(0, word.size() + 1);
      absl::StripAsciiWhitespace(&word);
      if (word.empty()) continue;
      if (const std::optional<Reply> reply = ParseReply(word)) return *reply;
      return absl::InvalidArgumentError(
          fmt::format("\"{}\" is not an answer. Write same, different, skip or undo.", OneLine(word, 40)));
    }
  }

 private:
  std::string unread_;
};

std::string CellsAsJson(const v1::Row& row) {
  std::vector<std::string> members;
  for (const v1::Cell& cell : row.cells()) {
    members.push_back(JsonString(cell.column()) + ": " + (cell.missing() ? "null" : JsonString(cell.text())));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

class Program final : public Respondent {
 public:
  explicit Program(std::stop_token stop) : stop_(std::move(stop)) {}

  absl::StatusOr<Reply> Ask(const v1::QuestionBatch& batch) override {
    const v1::Question& question = batch.questions(0);
    PrintRaw(fmt::format(R"({{"left": {}, "right": {}, "check": {}, "left_id": {}, "right_id": {}, )"
                         R"("left_cells": {}, "right_cells": {}}})"
                         "\n",
                         question.left().index(), question.right().index(), question.check(),
                         JsonString(question.left().id()), JsonString(question.right().id()),
                         CellsAsJson(question.left()), CellsAsJson(question.right())));
    if (std::fflush(stdout) == 0) return words_.Read(stop_);
    std::clearerr(stdout);  // The program has left, which ends the input too.
    return Reply::kQuit;
  }

 private:
  std::stop_token stop_;
  WordReader words_;
};

void PrintSideBySide(const v1::Row& left, const v1::Row& right) {
  int names = 0;
  for (const v1::Cell& cell : left.cells()) names = std::max(names, DisplayWidth(OneLine(cell.column(), 24)));
  const int room = std::max((TerminalWidth() - names - 9) / 2, 8);
  const size_t most_lines = std::max(2, 24 / std::max(left.cells_size(), 1));
  const auto lines_of = [&](const v1::Cell& cell) {
    std::vector<std::string> lines = Wrap(cell.missing() ? "(missing)" : cell.text(), room);
    if (lines.size() > most_lines || cell.truncated()) {
      lines.resize(std::min(lines.size(), most_lines));
      lines.back() = OneLine(lines.back() + "…", room);
    }
    return lines;
  };
  std::vector<std::array<std::string, 3>> table = {
      {"", fmt::format("row {}", left.index()), fmt::format("row {}", right.index())}};
  for (int index = 0; index < std::min(left.cells_size(), right.cells_size()); ++index) {
    std::vector<std::string> ours = lines_of(left.cells(index));
    std::vector<std::string> theirs = lines_of(right.cells(index));
    ours.resize(std::max(ours.size(), theirs.size()));
    theirs.resize(ours.size());
    for (size_t line = 0; line < ours.size(); ++line) {
      table.push_back({line == 0 ? OneLine(left.cells(index).column(), 24) : "", ours[line], theirs[line]});
    }
  }
  int width = std::min(room, 16);  // Short cells do not move the columns from one question to the next.
  for (const auto& row : table) width = std::max(width, DisplayWidth(row[1]));
  for (const auto& row : table) {
    Print(fmt::format("  {} │ {} │ {}", Padded(row[0], names), Padded(row[1], width), row[2]));
    if (&row == table.data())
      Print(fmt::format("  {:─<{}}┼{:─<{}}┼{:─<{}}", "", names + 1, "", width + 2, "", width + 1));
  }
}

class Person final : public Respondent {
 public:
  Person(Session& session, std::string campaign) : session_(session), campaign_(std::move(campaign)) {
    termios mode{};
    if (tcgetattr(STDIN_FILENO, &mode) != 0) return;
    saved_mode_ = mode;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    mode.c_cc[VSUSP] = _POSIX_VDISABLE;  // The shell would not give this mode back.
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  ~Person() override {
    if (saved_mode_) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*saved_mode_);
  }

  absl::StatusOr<Reply> Ask(const v1::QuestionBatch& batch) override {
    ASSIGN_OR_RETURN(const v1::Campaign campaign, session_.campaigns().Get(campaign_));
    const v1::CampaignProgress& progress = campaign.progress();
    const v1::Question& question = batch.questions(0);
    Print("");
    if (progress.answer_count() > 0) PrintTable({{DescribeProgress(progress)}});
    if (progress.constraint_count() >= 20 && progress.estimated_accuracy() >= 0.95 && progress.movement() <= 0.01) {
      Print("The clusters have settled: this is a good time to stop.");
    }
    if (!batch.instructions().empty()) PrintTable({{batch.instructions()}});
    Print(question.check() ? "Do these belong together? (This checks an earlier answer.)"
                           : "Do these belong together?");
    PrintSideBySide(question.left(), question.right());
    PrintRaw("[y] same  [n] different  [s] skip  [u] undo  [q] finish > ");
    if (saved_mode_) tcflush(STDIN_FILENO, TCIFLUSH);  // A key pressed early would answer an unseen question.
    std::fflush(stdout);
    absl::StatusOr<Reply> reply = saved_mode_ ? ReadKey() : words_.Read(session_.stop());
    constexpr std::array kEchoes = {"same", "different", "skip", "undo", "finish"};
    Print(reply.ok() ? kEchoes[static_cast<int>(*reply)] : "");
    return reply;
  }

 private:
  // An arrow key arrives as several bytes at once, and matches no reply.
  absl::StatusOr<Reply> ReadKey() const {
    while (true) {
      ASSIGN_OR_RETURN(const std::string key, ReadInput(session_.stop()));
      if (key.empty()) return Reply::kQuit;
      if (const std::optional<Reply> reply = ParseReply(key)) return *reply;
    }
  }

  Session& session_;
  std::string campaign_;
  std::optional<termios> saved_mode_;  // Unset if the input is not a terminal.
  WordReader words_;
};

}  // namespace

std::unique_ptr<Respondent> MakeProgramRespondent(Session& session) {
  return std::make_unique<Program>(session.stop());
}

std::unique_ptr<Respondent> MakePersonRespondent(Session& session, const std::string& campaign) {
  return std::make_unique<Person>(session, campaign);
}

}  // namespace akin::cli
