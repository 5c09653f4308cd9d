#include "server/api/http/json_printer.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <google/protobuf/reflection.h>

#include <array>
#include <charconv>
#include <cmath>
#include <type_traits>

#include "proto/status/macros.h"
#include "proto/text/escaping.h"

namespace akin::http {
namespace {

using google::protobuf::Message;
using google::protobuf::Reflection;

template <typename Number>
void PrintNumber(Number number, std::string& out) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(number)) {
      return AppendJsonText(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity", out);
    }
  }
  constexpr bool kQuoted = std::is_integral_v<Number> && sizeof(Number) == 8;
  std::array<char, 32> digits;
  if (kQuoted) out += '"';
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  if (kQuoted) out += '"';
}

absl::Status PrintMessage(const Message& message, std::string& out);

// The field's value, or with an index of 0 or more that one of its list.
absl::Status PrintValue(const Message& message, const FieldDescriptor* field, int index, std::string& out) {
  const Reflection& fields = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return index < 0 ? (fields.*single)(message, field) : (fields.*repeated)(message, field, index);
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      PrintNumber(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32), out);
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      PrintNumber(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64), out);
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      PrintNumber(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32), out);
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      PrintNumber(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64), out);
      break;
    case FieldDescriptor::CPPTYPE_FLOAT:
      PrintNumber(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat), out);
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      PrintNumber(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble), out);
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      out += get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false";
      break;
    case FieldDescriptor::CPPTYPE_ENUM: {
      const int number = get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
      const auto* known = field->enum_type()->FindValueByNumber(number);
      known != nullptr ? AppendJsonText(known->name(), out) : PrintNumber(number, out);
      break;
    }
    case FieldDescriptor::CPPTYPE_STRING: {
      const std::string text = get(&Reflection::GetString, &Reflection::GetRepeatedString);
      AppendJsonText(field->type() == FieldDescriptor::TYPE_BYTES ? absl::Base64Escape(text) : text, out);
      break;
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return PrintMessage(
          index < 0 ? fields.GetMessage(message, field) : fields.GetRepeatedMessage(message, field, index), out);
  }
  return absl::OkStatus();
}

// The keys of the API's maps are text.
absl::Status PrintMapEntry(const Message& entry, std::string& out) {
  RETURN_IF_ERROR(PrintValue(entry, entry.GetDescriptor()->map_key(), -1, out));
  out += ':';
  return PrintValue(entry, entry.GetDescriptor()->map_value(), -1, out);
}

absl::Status PrintField(const Message& message, const FieldDescriptor* field, std::string& out) {
  if (!field->is_repeated()) return PrintValue(message, field, -1, out);
  const Reflection& fields = *message.GetReflection();
  const bool is_map = field->is_map();
  out += is_map ? '{' : '[';
  for (int index = 0, size = fields.FieldSize(message, field); index < size; ++index) {
    if (index > 0) out += ',';
    RETURN_IF_ERROR(is_map ? PrintMapEntry(fields.GetRepeatedMessage(message, field, index), out)
                           : PrintValue(message, field, index, out));
  }
  out += is_map ? '}' : ']';
  return absl::OkStatus();
}

absl::Status PrintMessage(const Message& message, std::string& out) {
  const Descriptor& type = *message.GetDescriptor();
  if (IsWellKnown(type)) {
    ASSIGN_OR_RETURN(const std::string json, WellKnownToJson(message));
    out += json;
    return absl::OkStatus();
  }
  out += '{';
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor* field = type.field(index);
    if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
    if (out.back() != '{') out += ',';
    AppendJsonText(field->json_name(), out);
    out += ':';
    RETURN_IF_ERROR(PrintField(message, field, out));
  }
  out += '}';
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> BinaryToJson(const Descriptor& type, const std::string& binary) {
  const std::unique_ptr<Message> message = NewMessage(type);
  if (!message->ParseFromString(binary)) return absl::InternalError(fmt::format("A {} is malformed.", type.name()));
  std::string json;
  RETURN_IF_ERROR(PrintMessage(*message, json));
  return json;
}

}  // namespace akin::http
