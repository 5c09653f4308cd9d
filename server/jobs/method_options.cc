#include "server/jobs/method_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <map>

namespace akin {

extern const std::string_view kMethodDescriptors;

namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// An enum's values by the names that users give: STARTER_BEE_COLONY is "bee-colony".
std::map<std::string, std::string> EnumChoices(const google::protobuf::EnumDescriptor& type) {
  const size_t prefix = type.value(0)->name().rfind("UNSPECIFIED");
  std::map<std::string, std::string> choices;
  for (int index = 1; index < type.value_count(); ++index) {
    const std::string& name = type.value(index)->name();
    choices[absl::StrReplaceAll(absl::AsciiStrToLower(name.substr(prefix)), {{"_", "-"}})] = name;
  }
  return choices;
}

std::string OptionType(const FieldDescriptor& field) {
  const std::string list = field.is_repeated() ? "list of " : "";
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return list + "number";
    case FieldDescriptor::CPPTYPE_BOOL:
      return list + "true|false";
    case FieldDescriptor::CPPTYPE_STRING:
      return list + "text";
    case FieldDescriptor::CPPTYPE_ENUM:
      return list + absl::StrJoin(EnumChoices(*field.enum_type()), "|",
                                  [](std::string* out, const auto& choice) { *out += choice.first; });
    default:
      return list + "integer";
  }
}

bool SetOption(const FieldDescriptor& field, std::string text, Message& options) {
  struct Silence : google::protobuf::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
  } silence;
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    const google::protobuf::Reflection& reflection = *options.GetReflection();
    field.is_repeated() ? reflection.AddString(&options, &field, text) : reflection.SetString(&options, &field, text);
    return true;
  }
  absl::StripAsciiWhitespace(&text);
  if (text.starts_with('-') || absl::AsciiStrToLower(text) == "nan") return false;
  if (field.enum_type() != nullptr) text = EnumChoices(*field.enum_type())[text];
  // The text format would read a leading zero as octal.
  while (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) text.erase(0, 1);
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  return parser.ParseFieldValueFromString(text, &field, &options);
}

absl::Status UnknownOption(const Method& method, std::string_view name) {
  const std::string known = absl::StrJoin(DescribeMethod(method).options(), ", ",
                                          [](std::string* out, const auto& option) { *out += option.name(); });
  return absl::InvalidArgumentError(fmt::format(R"(The method {} has no option "{:.80}". {})", method.name, name,
                                                known.empty() ? "Choose another --method." : "It has: " + known + "."));
}

std::string CommentOn(const FieldDescriptor& field) {
  static const google::protobuf::DescriptorPool* const commented = [] {
    google::protobuf::FileDescriptorSet files;
    files.ParseFromArray(kMethodDescriptors.data(), static_cast<int>(kMethodDescriptors.size()));
    auto* pool = new google::protobuf::DescriptorPool();
    pool->BuildFile(files.file(0));
    return pool;
  }();
  google::protobuf::SourceLocation location;
  commented->FindFieldByName(field.full_name())->GetSourceLocation(&location);
  return absl::StrJoin(absl::StrSplit(location.leading_comments, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Message>> ParseMethodOptions(const Method& method, const v1::Job& job) {
  std::unique_ptr<Message> options(method.default_options->New());
  for (const auto& [name, text] : job.options()) {
    const FieldDescriptor* field = options->GetDescriptor()->FindFieldByName(absl::StrReplaceAll(name, {{"-", "_"}}));
    if (field == nullptr) return UnknownOption(method, name);
    std::vector<std::string> values = {text};
    if (field->is_repeated()) values = absl::StrSplit(text, ',');
    for (const std::string& value : values) {
      if (SetOption(*field, value, *options)) continue;
      const bool numeric = field->enum_type() == nullptr && field->cpp_type() != FieldDescriptor::CPPTYPE_BOOL;
      return absl::InvalidArgumentError(fmt::format(R"(The option {} is "{:.80}", but takes: {}{}.)", name, value,
                                                    OptionType(*field), numeric ? ", not negative" : ""));
    }
  }
  return options;
}

v1::Method DescribeMethod(const Method& method) {
  v1::Method description;
  description.set_name(std::string(method.name));
  description.set_summary(std::string(method.summary));
  description.set_chooses_clusters(method.traits.chooses_clusters);
  const google::protobuf::Descriptor& type = *method.default_options->GetDescriptor();
  for (int index = 0; index < type.field_count(); ++index) {
    v1::MethodOption& option = *description.add_options();
    option.set_name(type.field(index)->name());
    option.set_type(OptionType(*type.field(index)));
    option.set_description(CommentOn(*type.field(index)));
  }
  return description;
}

}  // namespace akin
