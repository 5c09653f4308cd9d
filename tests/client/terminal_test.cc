#include "client/cli/terminal.h"

#include <gmock/gmock.h>

#include "client/cli/json.h"

namespace akin::cli {
namespace {

TEST(Terminal, CellsLoseTheirControlSequences) {
  EXPECT_EQ(Printable("\x1b[31mred\x1b[0m \x1b]0;title\x07\r\xc2\x9b\xff\u202Eé\u202C\n"), "red ]0;titleé\n");
}

TEST(Terminal, WideCharactersCountTwoColumns) {
  EXPECT_EQ(OneLine("日本語の文", 7), "日本語…");
  EXPECT_THAT(Wrap("one two 日本語の文", 7), testing::ElementsAre("one two", "日本語", "の文"));
}

TEST(Terminal, ShellWordsSurviveQuotesAndSpaces) { EXPECT_EQ(ShellWord("it's $HOME"), R"('it'\''s $HOME')"); }

TEST(Json, StringsAreEscaped) { EXPECT_EQ(JsonString("a\"\\\n\x1b"), R"("a\"\\\n\u001b")"); }

}  // namespace
}  // namespace akin::cli
