#include "server/api/http/schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include "proto/status/macros.h"
#include "server/api/http/json.h"

namespace akin {

extern const std::string_view kApiDescriptors;

namespace http {
namespace {

namespace json_mapping = google::protobuf::util;

constexpr const char* kTypeHost = "type.googleapis.com";

json_mapping::TypeResolver* Resolver() {
  static auto* const resolver = json_mapping::NewTypeResolverForDescriptorPool(kTypeHost, &ApiDescriptors());
  return resolver;
}

std::string TypeUrl(const Descriptor& type) { return fmt::format("{}/{}", kTypeHost, type.full_name()); }

}  // namespace

const google::protobuf::DescriptorPool& ApiDescriptors() {
  static const auto* const pool = [] {
    google::protobuf::FileDescriptorSet files;
    files.ParseFromArray(kApiDescriptors.data(), static_cast<int>(kApiDescriptors.size()));
    auto* built = new google::protobuf::DescriptorPool();
    for (const auto& file : files.file()) built->BuildFile(file);
    return built;
  }();
  return *pool;
}

const FieldDescriptor* FindField(const Descriptor& type, const std::string& name) {
  const FieldDescriptor* field = type.FindFieldByCamelcaseName(name);
  return field != nullptr ? field : type.FindFieldByName(name);
}

bool HoldsObject(const FieldDescriptor& field) {
  return field.message_type() != nullptr && !IsWellKnown(*field.message_type());
}

bool IsWellKnown(const Descriptor& type) { return type.file()->package() == "google.protobuf"; }

std::unique_ptr<google::protobuf::Message> NewMessage(const Descriptor& type) {
  static auto* const factory = new google::protobuf::DynamicMessageFactory();
  return std::unique_ptr<google::protobuf::Message>(factory->GetPrototype(&type)->New());
}

absl::StatusOr<std::string> WellKnownToJson(const google::protobuf::Message& message) {
  std::string json;
  const auto status = json_mapping::BinaryToJsonString(Resolver(), TypeUrl(*message.GetDescriptor()),
                                                       message.SerializeAsString(), &json);
  if (!status.ok()) return absl::InternalError(status.ToString());
  return json;
}

absl::StatusOr<std::string> JsonToBinary(const Descriptor& type, const std::string& json) {
  const auto refuse = [&](std::string_view reason) {
    return absl::InvalidArgumentError(fmt::format("Cannot read a {} from the JSON: {:.500}", type.name(), reason));
  };
  if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(json), "{")) return refuse("it has to be an object.");
  std::string binary;
  const auto status = json_mapping::JsonToBinaryString(Resolver(), TypeUrl(type), json, &binary);
  if (!status.ok()) return refuse(std::string(absl::StripPrefix(std::string(status.message()), ": ")));
  return binary;
}

std::string MessageWith(const FieldDescriptor& field, const std::string& value) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(field.number(), value);
  std::string binary;
  fields.SerializeToString(&binary);
  return binary;
}

absl::StatusOr<std::string> MessageWithParameter(const Descriptor& type, const std::string& name,
                                                 const std::string& text) {
  const std::pair<std::string, std::string> steps = absl::StrSplit(name, absl::MaxSplits('.', 1));
  const FieldDescriptor* field = FindField(type, steps.first);
  if (field == nullptr || (!steps.second.empty() && (!HoldsObject(*field) || field->is_repeated()))) {
    return absl::InvalidArgumentError(fmt::format(R"(A {} has no field "{:.80}".)", type.name(), name));
  }
  if (!HoldsObject(*field)) {
    const std::string value = field->is_repeated() ? JsonArray({JsonText(text)}) : JsonText(text);
    return JsonToBinary(type, JsonObject({{field->json_name(), value}}));
  }
  const Descriptor& inner = *field->message_type();
  ASSIGN_OR_RETURN(const std::string value,
                   steps.second.empty() ? JsonToBinary(inner, text) : MessageWithParameter(inner, steps.second, text));
  return MessageWith(*field, value);
}

Decoded::Decoded(const Descriptor& type, const std::string& binary) : message_(NewMessage(type)) {
  message_->ParseFromString(binary);
}

std::int64_t Decoded::Integer(const std::string& field) const {
  return message_->GetReflection()->GetInt64(*message_, Field(field));
}

std::string Decoded::Bytes(const std::string& field) const {
  return message_->GetReflection()->GetString(*message_, Field(field));
}

std::string Decoded::EnumName(const std::string& field) const {
  return message_->GetReflection()->GetEnum(*message_, Field(field))->name();
}

const FieldDescriptor* Decoded::Field(const std::string& name) const {
  return message_->GetDescriptor()->FindFieldByName(name);
}

}  // namespace http
}  // namespace akin
