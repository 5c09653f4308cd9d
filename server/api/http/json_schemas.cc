#include "server/api/http/json_schemas.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

namespace akin::http {
namespace {

JsonMembers Typed(std::string_view type, std::string_view format = "") {
  JsonMembers schema = {{"type", JsonText(type)}};
  if (!format.empty()) schema.emplace_back("format", JsonText(format));
  return schema;
}

// "akin.v1.Job.State" is "Job.State".
template <typename AnyDescriptor>
std::string ShortName(const AnyDescriptor& type) {
  return type.full_name().substr(type.file()->package().size() + 1);
}

std::string ReferenceTo(const std::string& name) {
  return JsonObject({{"$ref", JsonText("#/components/schemas/" + name)}});
}

JsonMembers NumberSchema(const FieldDescriptor& field) {
  JsonMembers number = Typed("number", field.type_name());
  // JSON has no such number, so the mapping writes a string.
  if (!absl::StrContains(CommentOf(field) + CommentOf(*field.containing_type()), "NaN")) return number;
  return {{"oneOf", JsonArray({JsonObject(number), R"({"type":"string","enum":["NaN"]})"})}};
}

}  // namespace

std::string JsonSchemas::Of(const Descriptor& type) {
  const std::string name = ShortName(type);
  if (!definitions_.try_emplace(name).second) return ReferenceTo(name);
  JsonMembers properties;
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor& field = *type.field(index);
    const std::string comment = CommentOf(field);
    JsonMembers schema = Of(field);
    if (!comment.empty()) schema.emplace_back("description", JsonText(comment));
    if (comment.starts_with("Output only")) schema.emplace_back("readOnly", "true");
    properties.emplace_back(field.json_name(), JsonObject(schema));
  }
  definitions_[name] = JsonObject({{"type", JsonText("object")},
                                   {"description", JsonText(CommentOf(type))},
                                   {"properties", JsonObject(properties)}});
  return ReferenceTo(name);
}

std::string JsonSchemas::Of(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names;
  std::string description = CommentOf(type) + "\n";
  for (int index = 0; index < type.value_count(); ++index) {
    names.push_back(JsonText(type.value(index)->name()));
    description += fmt::format("\n- `{}`: {}", type.value(index)->name(), CommentOf(*type.value(index)));
  }
  definitions_[ShortName(type)] =
      JsonObject({{"type", JsonText("string")}, {"description", JsonText(description)}, {"enum", JsonArray(names)}});
  return ReferenceTo(ShortName(type));
}

JsonMembers JsonSchemas::Of(const FieldDescriptor& field) {
  if (field.is_map()) {
    return {{"type", JsonText("object")},
            {"additionalProperties", JsonObject(OfOneValue(*field.message_type()->map_value()))}};
  }
  if (field.is_repeated()) return {{"type", JsonText("array")}, {"items", JsonObject(OfOneValue(field))}};
  return OfOneValue(field);
}

JsonMembers JsonSchemas::OfOneValue(const FieldDescriptor& field) {
  // A reference may have no siblings, such as a description, but "allOf" may.
  if (HoldsObject(field)) return {{"allOf", JsonArray({Of(*field.message_type())})}};
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM:
      return {{"allOf", JsonArray({Of(*field.enum_type())})}};
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Typed("string", field.message_type()->name() == "Timestamp" ? "date-time" : "");
    case FieldDescriptor::CPPTYPE_BOOL:
      return Typed("boolean");
    case FieldDescriptor::CPPTYPE_INT32:
      return Typed("integer", "int32");
    case FieldDescriptor::CPPTYPE_UINT32:
      return Typed("integer", "int64");
    case FieldDescriptor::CPPTYPE_INT64:
    case FieldDescriptor::CPPTYPE_UINT64:
      return Typed("string", field.cpp_type_name());
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return NumberSchema(field);
    default:
      return Typed("string", field.type() == FieldDescriptor::TYPE_BYTES ? "byte" : "");
  }
}

}  // namespace akin::http
