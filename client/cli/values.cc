#include "client/cli/values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "proto/status/macros.h"

namespace akin::cli {

std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number) {
  const google::protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
  if (value == nullptr) return std::to_string(number);
  if (number == 0) return "auto";
  std::string word = absl::AsciiStrToLower(value->name().substr(type.value(0)->name().rfind("UNSPECIFIED")));
  std::ranges::replace(word, '_', '-');
  return word;
}

absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor& type, const std::string& word) {
  std::vector<std::string> words;
  for (int index = 0; index < type.value_count(); ++index) {
    if (words.emplace_back(EnumWord(type, type.value(index)->number())) == word) return type.value(index)->number();
  }
  return absl::InvalidArgumentError(fmt::format("\"{}\" is not one of {}.", word, fmt::join(words, ", ")));
}

absl::StatusOr<int64_t> ParseCount(const std::string& text, int64_t least, int64_t most) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < least) {
    return absl::InvalidArgumentError(fmt::format("\"{}\" is not a whole number of {} or more.", text, least));
  }
  if (value > most) return absl::InvalidArgumentError(fmt::format("{} is above the limit of {}.", text, most));
  return value;
}

absl::Status SetField(google::protobuf::Message& message, const google::protobuf::FieldDescriptor& field,
                      const std::string& text) {
  using Descriptor = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& fields = *message.GetReflection();
  if (field.cpp_type() == Descriptor::CPPTYPE_STRING) {
    if (!google::protobuf::internal::IsStructurallyValidUTF8(text))
      return absl::InvalidArgumentError("it is not UTF-8.");
    field.is_repeated() ? fields.AddString(&message, &field, text) : fields.SetString(&message, &field, text);
  } else if (field.cpp_type() == Descriptor::CPPTYPE_ENUM) {
    ASSIGN_OR_RETURN(const int number, ParseEnum(*field.enum_type(), text));
    fields.SetEnumValue(&message, &field, number);
  } else if (field.cpp_type() == Descriptor::CPPTYPE_BOOL) {
    bool value = false;
    if (!absl::SimpleAtob(text, &value))
      return absl::InvalidArgumentError(fmt::format("\"{}\" is not yes or no.", text));
    fields.SetBool(&message, &field, value);
  } else if (field.cpp_type() == Descriptor::CPPTYPE_INT32) {
    ASSIGN_OR_RETURN(const int64_t value, ParseCount(text, 0, std::numeric_limits<int32_t>::max()));
    fields.SetInt32(&message, &field, value);
  } else {
    ASSIGN_OR_RETURN(const int64_t value, ParseCount(text));
    field.cpp_type() == Descriptor::CPPTYPE_INT64 ? fields.SetInt64(&message, &field, value)
                                                  : fields.SetUInt64(&message, &field, value);
  }
  return absl::OkStatus();
}

std::string FullName(const std::string& collection, const std::string& name) {
  return name.find('/') == std::string::npos ? collection + "/" + name : name;
}

}  // namespace akin::cli
