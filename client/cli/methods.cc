#include "client/cli/resources.h"

namespace akin::cli {
namespace {

absl::Status RunMethods(const JsonFlag& flags, Session& session) {
  ASSIGN_OR_RETURN(const std::vector<v1::Method> methods, session.jobs().Methods());
  for (const v1::Method& method : methods) {
    if (flags.json) {
      PrintJson(method);
      continue;
    }
    PrintTable({{method.name(), method.summary() + (method.chooses_clusters() ? "" : " It needs -k.")}});
    Table options;
    for (const v1::MethodOption& option : method.options())
      options.push_back({option.name(), fmt::format("({}) {}", option.type(), option.description())});
    PrintTable(options, 4);
    Print("");
  }
  return absl::OkStatus();
}

struct NoFlags {
  void Declare(const Command& /*command*/) {}
};

}  // namespace

void AddMethodCommands(const Command& akin) {
  akin.Add<JsonFlag>("methods", "List the clustering methods with their options", RunMethods);
  akin.Add<NoFlags>("strategies", "List the ways of choosing questions, the default first",
                    [](const NoFlags&, Session& session) -> absl::Status {
                      ASSIGN_OR_RETURN(const std::vector<std::string> strategies, session.campaigns().Strategies());
                      for (const std::string& strategy : strategies) Print(strategy);
                      return absl::OkStatus();
                    });
}

}  // namespace akin::cli
