#include "server/api/http/route.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <stdexcept>

#include "server/api/http/listener.h"

namespace akin::http {

std::string Route::Variable::label() const { return collection.empty() ? field : "id"; }

Route::Route(const RouteRule& rule)
    : rule_(rule), method_(ApiDescriptors().FindMethodByName(fmt::format("akin.v1.{}", rule.method))) {
  if (method_ == nullptr) throw std::logic_error(fmt::format("The API has no call {}.", rule.method));
  // Literal text and variables take turns.
  const std::vector<std::string> pieces = absl::StrSplit(std::string(rule.path), absl::ByAnyChar("{}"));
  pattern_ = pieces.front();
  for (size_t i = 1; i < pieces.size(); i += 2) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(pieces[i], absl::ByAnyChar("=*"));
    variables_.push_back({sides.first, sides.second});
    pattern_ += fmt::format("{}{{{}}}{}", sides.second, variables_.back().label(), pieces[i + 1]);
  }
}

const Descriptor& Route::addressed_type() const {
  const Descriptor& request = *method_->input_type();
  return body() == kFileBytes ? *request.FindFieldByName("header")->message_type() : request;
}

const FieldDescriptor* Route::part_field() const {
  return body() == kFileBytes ? addressed_type().FindFieldByName("parts") : nullptr;
}

const FieldDescriptor* Route::body_field() const { return method_->input_type()->FindFieldByName(std::string(body())); }

bool Route::downloads() const { return method_->output_type()->name() == "ExportChunk"; }

std::optional<Pairs> Route::Match(const std::string& path) const {
  Pairs values;
  std::string_view pattern = pattern_;
  std::string_view rest = path;
  for (const Variable& variable : variables_) {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    if (!rest.starts_with(literal)) return std::nullopt;
    rest.remove_prefix(literal.size());
    pattern.remove_prefix(pattern.find('}') + 1);
    const std::string segment(rest.substr(0, rest.find_first_of("/:")));
    if (segment.empty()) return std::nullopt;
    rest.remove_prefix(segment.size());
    values.emplace_back(variable.field, variable.collection + DecodePathSegment(segment));
  }
  if (rest != pattern) return std::nullopt;
  return values;
}

const std::vector<Route>& Routes() {
  static const auto* const routes = new std::vector<Route>(RouteRules().begin(), RouteRules().end());
  return *routes;
}

}  // namespace akin::http
