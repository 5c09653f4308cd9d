#include "server/api/http/calls.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "proto/status/macros.h"
#include "server/api/http/json.h"
#include "server/api/http/json_printer.h"
#include "server/api/http/requests.h"

namespace akin::http {
namespace {

// The metadata that carries the request's token, or "" for a request without one.
absl::StatusOr<std::string> AuthorizationOf(const Request& request, bool require_token) {
  const std::string header = request.header("Authorization");
  if (header.empty() && !require_token) return "";
  constexpr absl::string_view kScheme = "Bearer ";
  constexpr size_t kMaxHeaderBytes = 4096;  // gRPC drops a call whose metadata pass 8 KiB.
  if (!absl::StartsWithIgnoreCase(header, kScheme) || header.size() == kScheme.size() ||
      header.size() > kMaxHeaderBytes ||
      !std::all_of(header.begin() + kScheme.size(), header.end(), absl::ascii_isgraph)) {
    return absl::UnauthenticatedError(R"(Send a token, as the header "Authorization: Bearer SECRET".)");
  }
  return std::string(kScheme) + header.substr(kScheme.size());
}

// Awaits the first response, so that a call that fails at once has its own HTTP status. A later failure goes to `fail`,
// which returns whether the caller has been told.
template <typename Render, typename Fail>
absl::StatusOr<ByteSource> StreamOf(const std::shared_ptr<Rpc>& rpc, Render render, Fail fail) {
  std::optional<std::string> first = rpc->Read();
  if (!first) {
    RETURN_IF_ERROR(rpc->Finish());
    return ByteSource([](const ByteSink& /*sink*/) { return true; });
  }
  return ByteSource([rpc, first = std::move(first), render, fail](const ByteSink& sink) {
    for (std::optional<std::string> message = first; message; message = rpc->Read()) {
      const absl::StatusOr<std::string> bytes = render(*message);
      if (!bytes.ok()) return fail(bytes.status(), sink);
      if (!sink(*bytes)) return false;
    }
    const absl::Status status = rpc->Finish();
    return status.ok() || fail(status, sink);
  });
}

absl::StatusOr<Response> LinesResponse(const Descriptor& type, const std::shared_ptr<Rpc>& rpc) {
  const auto render = [&type](const std::string& message) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string json, BinaryToJson(type, message));
    return JsonObject({{"result", json}}) + "\n";
  };
  const auto fail = [](const absl::Status& status, const ByteSink& sink) { return sink(ErrorResponse(status).body); };
  ASSIGN_OR_RETURN(ByteSource stream, StreamOf(rpc, render, fail));
  // The header keeps nginx from holding lines back.
  return Response{
      .content_type = kJsonLinesType, .stream = std::move(stream), .headers = {{"X-Accel-Buffering", "no"}}};
}

// "/v1/results/3:export" is saved as "results-3".
std::string FileStem(const std::string& path) {
  std::string stem = path.substr(0, path.find(':')).substr(path.find('/', 1) + 1);
  std::ranges::replace_if(stem, std::not_fn(absl::ascii_isalnum), '-');
  return stem;
}

absl::StatusOr<Response> FileResponse(const Route& route, const Request& request, const std::shared_ptr<Rpc>& rpc) {
  ASSIGN_OR_RETURN(const std::string asked, AddressedMessage(route, {}, request));
  const bool lines = Decoded(route.addressed_type(), asked).EnumName("format") == "EXPORT_FORMAT_JSONL";
  const auto render = [&route](const std::string& message) -> absl::StatusOr<std::string> {
    return Decoded(*route.method().output_type(), message).Bytes("data");
  };
  ASSIGN_OR_RETURN(ByteSource stream, StreamOf(rpc, render, [](const auto&, const auto&) { return false; }));
  const std::string name = FileStem(request.path) + (lines ? ".jsonl" : ".csv");
  return Response{.content_type = lines ? kJsonLinesType : "text/csv; charset=utf-8",
                  .stream = std::move(stream),
                  .headers = {{"Content-Disposition", fmt::format(R"(attachment; filename="{}")", name)}}};
}

absl::StatusOr<Response> ResponseOf(const Route& route, const Request& request, const std::shared_ptr<Rpc>& rpc) {
  const Descriptor& type = *route.method().output_type();
  if (route.downloads()) return FileResponse(route, request, rpc);
  if (route.method().server_streaming()) return LinesResponse(type, rpc);
  const std::optional<std::string> message = rpc->Read();
  RETURN_IF_ERROR(rpc->Finish());
  ASSIGN_OR_RETURN(const std::string json, BinaryToJson(type, message.value_or("")));
  return Response{.content_type = kJsonType, .body = json + "\n"};
}

Response Forward(const std::shared_ptr<grpc::Channel>& channel, const Route& route, const Pairs& path_values,
                 const Request& request, bool require_token) {
  const absl::StatusOr<std::string> authorization = AuthorizationOf(request, require_token);
  if (!authorization.ok()) return ErrorResponse(authorization.status());
  const auto rpc = std::make_shared<Rpc>(channel, route.method(), *authorization, request.abandoned);
  if (const absl::Status written = WriteRequests(route, path_values, request, *rpc); !written.ok()) {
    return ErrorResponse(written, absl::IsOutOfRange(written) ? 413 : 0);
  }
  absl::StatusOr<Response> response = ResponseOf(route, request, rpc);
  return response.ok() ? *std::move(response) : ErrorResponse(response.status());
}

}  // namespace

Response ServeCall(const std::shared_ptr<grpc::Channel>& channel, const Request& request, bool require_token) {
  std::vector<std::string> other_verbs;
  for (const Route& route : Routes()) {
    const std::optional<Pairs> path_values = route.Match(request.path);
    if (!path_values) continue;
    if (route.verb() == request.method) return Forward(channel, route, *path_values, request, require_token);
    other_verbs.emplace_back(route.verb());
  }
  if (other_verbs.empty()) {
    return ErrorResponse(
        absl::NotFoundError(fmt::format("There is no route {:.200}. /openapi.json lists them.", request.path)));
  }
  const std::string allowed = absl::StrJoin(other_verbs, ", ");
  Response response = ErrorResponse(
      absl::UnimplementedError(fmt::format("{:.200} takes {}, not {}.", request.path, allowed, request.method)), 405);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

}  // namespace akin::http
