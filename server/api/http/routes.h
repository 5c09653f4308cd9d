#pragma once

#include <span>
#include <string_view>

namespace akin::http {

// What a request's body holds, besides the name of one field of the call's request.
inline constexpr std::string_view kWholeRequest = "*";
// A file's own bytes, for a call that takes a header, data and an end marker. The address gives the header.
inline constexpr std::string_view kFileBytes = "<file>";
// A line of JSON for each message of a call that takes a stream.
inline constexpr std::string_view kMessageLines = "<lines>";

// How one call is made over HTTP, in the manner of google.api.http.
struct RouteRule {
  std::string_view verb;
  // "{name=jobs/*}" sets the field `name` to two segments, and "{cluster}" sets `cluster` to one.
  std::string_view path;
  // "Service.Method" in the package akin.v1.
  std::string_view method;
  // Empty if there is no body. The query may set any other field.
  std::string_view body;
};

// Every call has a route, but for the workers' and those that stream both ways only to save round trips.
std::span<const RouteRule> RouteRules();

}  // namespace akin::http
