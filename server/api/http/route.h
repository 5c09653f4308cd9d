#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/api/http/exchange.h"
#include "server/api/http/routes.h"
#include "server/api/http/schema.h"

namespace akin::http {

// A row of the route table, tied to its call's descriptors.
class Route {
 public:
  // A segment of the path that sets a field.
  struct Variable {
    std::string field;
    // What goes before the segment in the field's value, such as "jobs/".
    std::string collection;
    // What the OpenAPI description calls it.
    std::string label() const;
  };

  // Throws if the rule names no call.
  explicit Route(const RouteRule& rule);

  std::string_view verb() const { return rule_.verb; }
  std::string_view body() const { return rule_.body; }
  const MethodDescriptor& method() const { return *method_; }
  // Such as "/v1/jobs/{id}:cancel".
  const std::string& pattern() const { return pattern_; }
  const std::vector<Variable>& variables() const { return variables_; }

  // The message that the path and the query fill in: the call's request, or a file's header.
  const Descriptor& addressed_type() const;
  // For a file: its entry in the header, whose fields the query may set too. Otherwise null.
  const FieldDescriptor* part_field() const;
  // Null unless the body is one field of the request.
  const FieldDescriptor* body_field() const;
  // Whether the responses are the pieces of a file.
  bool downloads() const;

  // The values that the path gives to fields, if it is this route's.
  std::optional<Pairs> Match(const std::string& path) const;

 private:
  RouteRule rule_;
  const MethodDescriptor* method_;
  std::string pattern_;
  std::vector<Variable> variables_;
};

const std::vector<Route>& Routes();

}  // namespace akin::http
