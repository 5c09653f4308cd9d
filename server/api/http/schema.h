#pragma once

// The API's messages as descriptors, which is all that the gateway knows of them. Messages stay in Protobuf's binary
// form, where joining the bytes of two merges them.

#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <memory>
#include <string>

namespace akin::http {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::MethodDescriptor;

// Every file of the API, with its comments.
const google::protobuf::DescriptorPool& ApiDescriptors();

// By either of its names, such as "pageSize" or "page_size". Null if there is none.
const FieldDescriptor* FindField(const Descriptor& type, const std::string& name);
// Whether its JSON is an object. That of a timestamp, a duration or a field mask is a string.
bool HoldsObject(const FieldDescriptor& field);
// Whether it is one of Protobuf's own, such as a timestamp.
bool IsWellKnown(const Descriptor& type);

std::unique_ptr<google::protobuf::Message> NewMessage(const Descriptor& type);

// Both follow Protobuf's JSON mapping.
absl::StatusOr<std::string> WellKnownToJson(const google::protobuf::Message& message);
absl::StatusOr<std::string> JsonToBinary(const Descriptor& type, const std::string& json);
// A message with only this field, which holds bytes or a message.
std::string MessageWith(const FieldDescriptor& field, const std::string& value);
// A message with only the field that `name` leads to, such as "features.scale". The text is JSON if the field holds
// an object, and otherwise the value as it stands.
absl::StatusOr<std::string> MessageWithParameter(const Descriptor& type, const std::string& name,
                                                 const std::string& text);

// Reads the fields of a binary message by name.
class Decoded {
 public:
  Decoded(const Descriptor& type, const std::string& binary);

  std::int64_t Integer(const std::string& field) const;
  std::string Bytes(const std::string& field) const;
  std::string EnumName(const std::string& field) const;

 private:
  const FieldDescriptor* Field(const std::string& name) const;

  std::unique_ptr<google::protobuf::Message> message_;
};

}  // namespace akin::http
