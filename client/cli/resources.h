#pragma once

// What the commands on stored resources share.

#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {

using Cells = std::vector<std::string>;

struct JsonFlag {
  bool json = false;

  void Declare(const Command& command) { command.Switch("--json", "Print JSON, an object on each line", json); }
};

struct NameFlags : JsonFlag {
  std::string name;

  void Declare(const Command& command) {
    command.Text("NAME", "Its name, as `list` shows it", name);
    JsonFlag::Declare(command);
  }
};

struct DeleteFlags {
  std::vector<std::string> names;

  void Declare(const Command& command) { command.Texts("NAME", "One or more names", names); }
  // Stops at the first failure.
  absl::Status DeleteEach(const std::string& collection,
                          const std::function<absl::Status(const std::string& full_name)>& remove) const;
};

struct ForcedDeleteFlags : DeleteFlags {
  bool force = false;

  void Declare(const Command& command) {
    DeleteFlags::Declare(command);
    command.Switch("--force", "Also delete the answers, jobs and campaigns that would go with it", force);
  }
};

struct CampaignFlags : NameFlags {
  std::string campaign() const { return FullName("campaigns", name); }
};

// In the local time zone, to the minute.
std::string FormatTime(const google::protobuf::Timestamp& time);

// Prints a table with the cells that `describe` gives for each item, or else a line of JSON for each.
template <typename Item, typename Describe>
absl::Status PrintList(const absl::StatusOr<std::vector<Item>>& items, const JsonFlag& flags, Cells header,
                       Describe describe) {
  RETURN_IF_ERROR(items.status());
  Table table = {std::move(header)};
  for (const Item& item : *items) flags.json ? PrintJson(item) : void(table.push_back(describe(item)));
  if (!flags.json) items->empty() ? Notice("There are none.") : PrintTable(table);
  return absl::OkStatus();
}

// Prints a result's summary, or its JSON.
absl::Status PrintResult(Session& session, const absl::StatusOr<v1::Result>& result, const JsonFlag& flags);

}  // namespace akin::cli
