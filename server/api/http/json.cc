#include "server/api/http/json.h"

#include <absl/strings/str_join.h>

#include "proto/text/escaping.h"

namespace akin::http {

std::string JsonText(std::string_view text) {
  std::string json;
  AppendJsonText(text, json);
  return json;
}

std::string JsonObject(const JsonMembers& members) {
  const auto write = [](std::string* out, const auto& member) { *out += JsonText(member.first) + ":" + member.second; };
  return "{" + absl::StrJoin(members, ",", write) + "}";
}

std::string JsonArray(const std::vector<std::string>& values) { return "[" + absl::StrJoin(values, ",") + "]"; }

}  // namespace akin::http
