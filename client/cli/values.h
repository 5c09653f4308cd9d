#pragma once

// The API's values as words on a command line.

#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <limits>
#include <string>
#include <utility>

namespace akin::cli {

// "image-link" for COLUMN_TYPE_IMAGE_LINK, and "auto" for the unspecified value.
std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number);
template <typename Enum>
std::string EnumWord(Enum value) {
  return EnumWord(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor& type, const std::string& word);
absl::StatusOr<int64_t> ParseCount(const std::string& text, int64_t least = 0,
                                   int64_t most = std::numeric_limits<int64_t>::max());
absl::Status SetField(google::protobuf::Message& message, const google::protobuf::FieldDescriptor& field,
                      const std::string& text);

// "jobs/7" from the collection "jobs" and either "7" or "jobs/7".
std::string FullName(const std::string& collection, const std::string& name);

}  // namespace akin::cli
