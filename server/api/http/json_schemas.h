#pragma once

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <map>
#include <string>

#include "server/api/http/json.h"
#include "server/api/http/schema.h"

namespace akin::http {

// The comment above a service, call, message, field or enum, on one line.
template <typename AnyDescriptor>
std::string CommentOf(const AnyDescriptor& descriptor) {
  google::protobuf::SourceLocation location;
  descriptor.GetSourceLocation(&location);
  return absl::StrJoin(absl::StrSplit(location.leading_comments, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

// Describes Protobuf's JSON mapping in OpenAPI's schemas, and gathers the definitions that they refer to.
class JsonSchemas {
 public:
  std::string Of(const Descriptor& type);
  // The members of a field's schema.
  JsonMembers Of(const FieldDescriptor& field);

  JsonMembers definitions() const { return {definitions_.begin(), definitions_.end()}; }

 private:
  std::string Of(const google::protobuf::EnumDescriptor& type);
  JsonMembers OfOneValue(const FieldDescriptor& field);

  std::map<std::string, std::string> definitions_;
};

}  // namespace akin::http
