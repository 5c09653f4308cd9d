#include "client/cli/json.h"

#include <google/protobuf/util/json_util.h>

#include <cmath>

#include "client/cli/terminal.h"
#include "client/cli/values.h"
#include "proto/text/escaping.h"

namespace akin::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string StandardJson(const Message& message) {
  std::string json;
  return google::protobuf::util::MessageToJsonString(message, &json).ok() ? json : "null";
}

template <typename Real>
std::string JsonNumber(Real value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

// Element `index` of a list, or the value of any other field.
std::string JsonValue(const Message& message, const FieldDescriptor* field, int index = 0) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
#define AKIN_GET(Type) \
  (field->is_repeated() ? fields.GetRepeated##Type(message, field, index) : fields.Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return std::to_string(AKIN_GET(Int32));
    case FieldDescriptor::CPPTYPE_INT64:
      return std::to_string(AKIN_GET(Int64));
    case FieldDescriptor::CPPTYPE_UINT32:
      return std::to_string(AKIN_GET(UInt32));
    case FieldDescriptor::CPPTYPE_UINT64:
      return std::to_string(AKIN_GET(UInt64));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return JsonNumber(AKIN_GET(Float));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return JsonNumber(AKIN_GET(Double));
    case FieldDescriptor::CPPTYPE_BOOL:
      return AKIN_GET(Bool) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_ENUM:
      return JsonString(EnumWord(*field->enum_type(), AKIN_GET(EnumValue)));
    case FieldDescriptor::CPPTYPE_STRING:
      return JsonString(AKIN_GET(String));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(AKIN_GET(Message));
  }
#undef AKIN_GET
  return "null";
}

std::string JsonField(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  if (!field->is_repeated()) {
    return field->has_presence() && !fields.HasField(message, field) ? "null" : JsonValue(message, field);
  }
  std::vector<std::string> items;
  for (int index = 0; index < fields.FieldSize(message, field); ++index) {
    if (field->is_map()) {
      const Message& entry = fields.GetRepeatedMessage(message, field, index);
      items.push_back(JsonValue(entry, field->message_type()->map_key()) + ": " +
                      JsonValue(entry, field->message_type()->map_value()));
    } else {
      items.push_back(JsonValue(message, field, index));
    }
  }
  return field->is_map() ? fmt::format("{{{}}}", fmt::join(items, ", ")) : fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

std::string JsonString(std::string_view text) {
  std::string json;
  AppendJsonText(text, json);
  return json;
}

std::string ToJson(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (type.well_known_type() != google::protobuf::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) return StandardJson(message);
  std::vector<std::string> members;
  members.reserve(type.field_count());
  for (int index = 0; index < type.field_count(); ++index) {
    members.push_back(fmt::format("\"{}\": {}", type.field(index)->name(), JsonField(message, type.field(index))));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

void PrintJson(const Message& message) { PrintRaw(ToJson(message) + '\n'); }

}  // namespace akin::cli
