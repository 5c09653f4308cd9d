#include <absl/strings/ascii.h>

#include "client/cli/resources.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

// Such as "12h" or "30d".
absl::StatusOr<absl::Duration> ParseLifetime(const std::string& text) {
  constexpr absl::Duration kLongest = absl::Hours(24 * 365 * 100);
  absl::Duration lifetime;
  const bool in_days =
      text.ends_with('d') && std::ranges::none_of(text.substr(0, text.size() - 1), absl::ascii_isalpha);
  const bool parsed = absl::ParseDuration(in_days ? text.substr(0, text.size() - 1) + "h" : text, &lifetime);
  if (in_days) lifetime *= 24;
  if (parsed && lifetime > absl::ZeroDuration() && lifetime <= kLongest) return lifetime;
  return absl::InvalidArgumentError(fmt::format(R"("{}" is not a time such as 45m, 12h or 30d.)", text));
}

struct NewTokenFlags : JsonFlag {
  v1::Token token;

  void Declare(const Command& command) {
    command.Field("--role ROLE", "administrator, service, annotator (the default with --annotator) or worker", token,
                  "role");
    command.Field("--name TEXT", "What it is for", token, "display_name");
    command.Field("--annotator NAME", "Who answers with it", token, "annotator");
    command.Repeated("--campaign NAME", "A campaign that the annotator reaches", [this](const std::string& name) {
      token.add_campaigns(FullName("campaigns", name));
      return absl::OkStatus();
    });
    command.Once("--expires TIME", "Its lifetime, such as 12h or 30d (default: no end)",
                 [this](const std::string& text) -> absl::Status {
                   ASSIGN_OR_RETURN(const absl::Duration lifetime, ParseLifetime(text));
                   // Rounded up to a whole second.
                   token.mutable_expire_time()->set_seconds(absl::ToUnixSeconds(absl::Now() + lifetime) + 1);
                   return absl::OkStatus();
                 });
    JsonFlag::Declare(command);
  }
};

absl::Status RunCreateToken(const NewTokenFlags& flags, Session& session) {
  v1::Token token = flags.token;
  if (token.role() == v1::Token::ROLE_UNSPECIFIED && !token.annotator().empty()) {
    token.set_role(v1::Token::ROLE_ANNOTATOR);
  }
  ASSIGN_OR_RETURN(token, session.uninterruptible().tokens().Create(token));
  flags.json ? PrintJson(token) : Print(token.secret());
  Notice(fmt::format("Made {}, with the role {}. Keep its secret now: it cannot be shown again.", token.name(),
                     EnumWord(token.role())));
  return absl::OkStatus();
}

absl::Status PrintTokens(const absl::StatusOr<std::vector<v1::Token>>& tokens, const JsonFlag& flags) {
  return PrintList(tokens, flags, {"Name", "For", "Role", "Annotator", "Expires", "Maker", "Campaigns"},
                   [](const v1::Token& token) -> Cells {
                     return {token.name(),
                             OneLine(token.display_name(), 40),
                             EnumWord(token.role()),
                             OneLine(token.annotator(), 40),
                             token.has_expire_time() ? FormatTime(token.expire_time()) : "never",
                             token.creator(),
                             fmt::format("{}", fmt::join(token.campaigns(), " "))};
                   });
}

}  // namespace

void AddTokenCommands(const Command& tokens) {
  tokens.Add<NewTokenFlags>("create", "Make a token, and print its secret", RunCreateToken);
  tokens.Add<JsonFlag>("list", "List the tokens, without their secrets", [](const JsonFlag& flags, Session& session) {
    return PrintTokens(session.tokens().List(), flags);
  });
  tokens.Add<DeleteFlags>("revoke", "End tokens at once", [](const DeleteFlags& flags, Session& session) {
    return flags.DeleteEach("tokens", [&](const std::string& name) { return session.tokens().Delete(name); });
  });
  tokens.Add<JsonFlag>("whoami", "Show the token that this command has",
                       [](const JsonFlag& flags, Session& session) -> absl::Status {
                         ASSIGN_OR_RETURN(const v1::Token token, session.tokens().Caller());
                         return PrintTokens(std::vector{token}, flags);
                       });
}

}  // namespace akin::cli
