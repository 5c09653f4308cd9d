#include "server/api/http/openapi.h"

#include <algorithm>
#include <map>

#include "server/api/http/json_schemas.h"
#include "server/api/http/route.h"

namespace akin::http {
namespace {

constexpr const char* kBinarySchema = R"({"type":"string","format":"binary"})";
constexpr const char* kStatusReference = R"({"$ref":"#/components/schemas/Status"})";
constexpr const char* kStatusSchema = R"({"type":"object","description":"Why a call failed.","properties":{)"
                                      R"("code":{"type":"integer","description":"The HTTP status."},)"
                                      R"("status":{"type":"string","description":"The name of its google.rpc.Code."},)"
                                      R"("message":{"type":"string","description":"The cause, and what to change."}}})";

std::string ObjectSchema(const JsonMembers& properties) {
  return JsonObject({{"type", JsonText("object")}, {"properties", JsonObject(properties)}});
}

// A request's or a response's body: what it is, and its schema under each media type.
std::string Payload(std::string_view description, JsonMembers schemas) {
  for (auto& [media_type, schema] : schemas) schema = JsonObject({{"schema", schema}});
  return JsonObject({{"description", JsonText(description)}, {"content", JsonObject(schemas)}});
}

class OperationWriter {
 public:
  OperationWriter(const Route& route, JsonSchemas& schemas) : route_(route), schemas_(schemas) {}

  std::string Write(const std::string& id) {
    const MethodDescriptor& method = route_.method();
    const std::string failure = Payload("The call failed.", {{kJsonType, ObjectSchema({{"error", kStatusReference}})}});
    JsonMembers operation = {{"operationId", JsonText(id)},
                             {"tags", JsonArray({JsonText(method.service()->name())})},
                             {"description", JsonText(CommentOf(method))},
                             {"parameters", Parameters()},
                             {"responses", JsonObject({{"200", Success()}, {"default", failure}})}};
    if (!route_.body().empty()) operation.emplace_back("requestBody", Body());
    return JsonObject(operation);
  }

 private:
  std::string Parameters() {
    for (const Route::Variable& variable : route_.variables()) {
      parameters_.push_back(JsonObject({{"name", JsonText(variable.label())},
                                        {"in", JsonText("path")},
                                        {"required", "true"},
                                        {"schema", R"({"type":"string"})"}}));
    }
    if (route_.body() != kWholeRequest && route_.body() != kMessageLines) AddQuery(route_.addressed_type(), "");
    if (route_.part_field() != nullptr) AddQuery(*route_.part_field()->message_type(), "");
    return JsonArray(parameters_);
  }

  void AddQuery(const Descriptor& type, const std::string& prefix) {
    for (int index = 0; index < type.field_count(); ++index) {
      const FieldDescriptor& field = *type.field(index);
      const bool in_path =
          prefix.empty() && std::ranges::count(route_.variables(), field.name(), &Route::Variable::field) > 0;
      if (in_path || &field == route_.body_field() || &field == route_.part_field()) continue;
      if (!HoldsObject(field)) {
        AddQueryParameter(prefix + field.json_name(), CommentOf(field), JsonObject(schemas_.Of(field)));
      } else if (field.is_repeated()) {
        schemas_.Of(*field.message_type());
        AddQueryParameter(prefix + field.json_name(),
                          CommentOf(field) + " Each is a " + field.message_type()->name() + ", in JSON.",
                          R"({"type":"array","items":{"type":"string"}})");
      } else {
        AddQuery(*field.message_type(), prefix + field.json_name() + ".");
      }
    }
  }

  void AddQueryParameter(const std::string& name, const std::string& description, const std::string& schema) {
    parameters_.push_back(JsonObject({{"name", JsonText(name)},
                                      {"in", JsonText("query")},
                                      {"description", JsonText(description)},
                                      {"schema", schema}}));
  }

  std::string Body() {
    const Descriptor& request = *route_.method().input_type();
    if (route_.body() == kFileBytes) return Payload("The file.", {{"application/octet-stream", kBinarySchema}});
    if (route_.body() == kMessageLines) {
      return Payload("A line for each message.", {{kJsonLinesType, schemas_.Of(request)}});
    }
    const FieldDescriptor* field = route_.body_field();
    if (field != nullptr) return Payload(CommentOf(*field), {{kJsonType, schemas_.Of(*field->message_type())}});
    return Payload("The request. What the path gives may be left out.", {{kJsonType, schemas_.Of(request)}});
  }

  std::string Success() {
    if (route_.downloads()) return Payload("The file.", {{"text/csv", kBinarySchema}, {kJsonLinesType, kBinarySchema}});
    const std::string message = schemas_.Of(*route_.method().output_type());
    if (!route_.method().server_streaming()) return Payload("The call succeeded.", {{kJsonType, message}});
    return Payload("A line with a result for each message. If the call fails midway, the last line has an error.",
                   {{kJsonLinesType, ObjectSchema({{"result", message}, {"error", kStatusReference}})}});
  }

  const Route& route_;
  JsonSchemas& schemas_;
  std::vector<std::string> parameters_;
};

}  // namespace

std::string DescribeRoutes() {
  JsonSchemas schemas;
  std::map<std::string, JsonMembers> operations_by_path;
  std::map<std::string, std::string> services;
  std::map<std::string, int> routes_of_call;
  for (const Route& route : Routes()) {
    const MethodDescriptor& method = route.method();
    const int count = ++routes_of_call[method.name()];
    const std::string id = method.name() + (count > 1 ? std::to_string(count) : "");
    operations_by_path[route.pattern()].emplace_back(absl::AsciiStrToLower(std::string(route.verb())),
                                                     OperationWriter(route, schemas).Write(id));
    services[method.service()->name()] = CommentOf(*method.service());
  }
  JsonMembers paths;
  for (const auto& [path, operations] : operations_by_path) paths.emplace_back(path, JsonObject(operations));
  std::vector<std::string> tags;
  tags.reserve(services.size());
  for (const auto& [name, comment] : services) {
    tags.push_back(JsonObject({{"name", JsonText(name)}, {"description", JsonText(comment)}}));
  }
  JsonMembers definitions = schemas.definitions();
  definitions.emplace_back("Status", kStatusSchema);
  return JsonObject({{"openapi", JsonText("3.0.3")},
                     {"info", JsonObject({{"title", JsonText("Akin")}, {"version", JsonText(AKIN_VERSION)}})},
                     {"servers", R"([{"url":"."}])"},  // Wherever this description is, so also under a prefix.
                     {"security", R"([{"token":[]},{}])"},
                     {"tags", JsonArray(tags)},
                     {"paths", JsonObject(paths)},
                     {"components", JsonObject({{"securitySchemes", R"({"token":{"type":"http","scheme":"bearer"}})"},
                                                {"schemas", JsonObject(definitions)}})}});
}

}  // namespace akin::http
