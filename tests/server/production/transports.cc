#include "tests/server/production/transports.h"

#include <fmt/core.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <httplib.h>

#include "client/client.h"
#include "server/api/http/routes.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using google::protobuf::Message;

Reception::Kind KindOfGrpc(grpc::StatusCode code) {
  if (code == grpc::OK) return Reception::kServed;
  if (code == grpc::UNAUTHENTICATED) return Reception::kUnauthenticated;
  if (code == grpc::PERMISSION_DENIED) return Reception::kDenied;
  const bool faulted = code == grpc::INVALID_ARGUMENT || code == grpc::NOT_FOUND || code == grpc::ABORTED ||
                       code == grpc::FAILED_PRECONDITION;
  return faulted ? Reception::kFaultedByLogic : Reception::kBroken;
}

Reception::Kind KindOfHttp(int status) {
  if (status / 100 == 2) return Reception::kServed;
  if (status == 401) return Reception::kUnauthenticated;
  if (status == 403) return Reception::kDenied;
  return status == 400 || status == 404 || status == 409 ? Reception::kFaultedByLogic : Reception::kBroken;
}

const Message& Inner(const Message& message, const std::string& field) {
  return message.GetReflection()->GetMessage(message, message.GetDescriptor()->FindFieldByName(field));
}

// The value at a path such as "campaign.name". The address of a stream of file bytes gives its header's fields.
std::string ValueAt(const Message& message, const std::string& path) {
  const size_t dot = path.find('.');
  if (dot != std::string::npos) return ValueAt(Inner(message, path.substr(0, dot)), path.substr(dot + 1));
  const google::protobuf::FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(path);
  if (field == nullptr) return ValueAt(Inner(message, "header"), path);
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, field, -1, &text);
  std::erase(text, '"');
  return text;
}

// The route's address for this request, unless the request names another kind of resource.
std::optional<std::string> AddressOf(const http::RouteRule& route, const Message& request) {
  std::string path(route.path);
  for (size_t open = path.find('{'); open != std::string::npos; open = path.find('{')) {
    const std::string variable = path.substr(open + 1, path.find('}') - open - 1);
    const size_t equals = variable.find('=');
    const std::string value = ValueAt(request, variable.substr(0, equals));
    if (equals != std::string::npos &&
        !value.starts_with(variable.substr(equals + 1, variable.find('*') - equals - 1))) {
      return std::nullopt;
    }
    path.replace(open, variable.size() + 2, value);
  }
  return path;
}

httplib::Request HttpRequestOf(const http::RouteRule& route, const std::string& path, const Message& request) {
  httplib::Request out;
  out.method = route.verb;
  out.path = path;
  if (route.body == http::kFileBytes) {
    out.set_header("Content-Type", "application/octet-stream");
  } else if (!route.body.empty()) {
    out.set_header("Content-Type", "application/json");
    const Message& body = route.body == http::kWholeRequest ? request : Inner(request, std::string(route.body));
    if (!google::protobuf::util::MessageToJsonString(body, &out.body).ok()) throw std::runtime_error("no JSON");
  }
  return out;
}

}  // namespace

Reception CallOverGrpc(const std::string& address, const std::string& path, const Message& request,
                       const std::string& secret) {
  const client::Client client = Must(client::Client::Connect(address, {.token = secret}));
  grpc::ClientContext context;
  // On the wire, every call is a stream both ways, and any reply parses as the unknown fields of Empty.
  const std::unique_ptr<grpc::ClientReaderWriter<Message, google::protobuf::Empty>> stream(
      grpc::internal::ClientReaderWriterFactory<Message, google::protobuf::Empty>::Create(
          client.channel().get(), {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
  stream->WriteLast(request, {});
  std::string seen;
  for (google::protobuf::Empty reply; stream->Read(&reply);) seen += reply.SerializeAsString();
  const grpc::Status status = stream->Finish();
  return {KindOfGrpc(status.error_code()), seen + status.error_message()};
}

Transport GrpcTransport(const ServerProcess& server) {
  return
      [&server](const google::protobuf::MethodDescriptor& method, const Message& request, const std::string& secret) {
        const std::string path = fmt::format("/{}/{}", method.service()->full_name(), method.name());
        return CallOverGrpc(server.address(), path, request, secret);
      };
}

Transport HttpTransport(const ServerProcess& server) {
  return [&server](const google::protobuf::MethodDescriptor& method, const Message& request,
                   const std::string& secret) -> std::optional<Reception> {
    for (const http::RouteRule& route : http::RouteRules()) {
      if (route.method != method.service()->name() + "." + method.name()) continue;
      const std::optional<std::string> path = AddressOf(route, request);
      if (!path) continue;
      httplib::Client client(server.http_url());
      if (!secret.empty()) client.set_bearer_token_auth(secret);
      const httplib::Result response = client.send(HttpRequestOf(route, *path, request));
      return response ? Reception{KindOfHttp(response->status), response->body} : Reception();
    }
    return std::nullopt;
  };
}

}  // namespace akin
