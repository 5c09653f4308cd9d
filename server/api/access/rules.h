#pragma once

#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "akin/v1/token.pb.h"

namespace akin {

// Who may make a call. An administrator may make any that has a rule.
struct Rule {
  enum Callers : std::uint8_t { kAdministrators, kServices, kServicesAndAnnotators, kWorkers, kEveryRole };
  // What the first field of an annotator's request has to name.
  enum Subject : std::uint8_t { kNothing, kOwnCampaign, kOwnResult, kOwnCampaignOrResult, kOwnDataset };

  // "Service/Method", or "Service/*".
  std::string_view method;
  Callers callers = kAdministrators;
  Subject subject = kNothing;

  // Returns PERMISSION_DENIED unless the role is among the callers. `called` is the method, for the message.
  absl::Status Allows(v1::Token::Role role, std::string_view called) const;
};

// A method of the API, with its rule.
struct RuledMethod {
  // "Service/Method".
  std::string name;
  Rule rule;
  // Whether even its successes are logged: it makes, changes, deletes or exports more than an answer.
  bool audited = false;
};

// The method that takes this request, alone or in a stream. Null if it has no rule, and then nobody may call it.
const RuledMethod* FindRuledMethod(const google::protobuf::Descriptor* request, bool streamed);

// The rule for gRPC's reflection service. Its health service has none: anybody may ask.
const Rule& ReflectionRule();

// "annotator" for ROLE_ANNOTATOR.
std::string RoleWord(v1::Token::Role role);

}  // namespace akin
