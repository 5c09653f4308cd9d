#include "server/api/http/json_printer.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <array>
#include <limits>
#include <random>

#include "server/api/http/route.h"
#include "tests/support/status.h"

namespace akin::http {
namespace {

namespace protobuf = google::protobuf;

void FillAtRandom(protobuf::Message& message, std::mt19937& random, int depth);

void AddRandomValue(protobuf::Message& message, const FieldDescriptor* field, std::mt19937& random, int depth) {
  using Fields = protobuf::Reflection;
  const Fields& fields = *message.GetReflection();
  const auto put = [&](auto set, auto add, const auto& value) {
    (fields.*(field->is_repeated() ? add : set))(&message, field, value);
  };
  constexpr std::array kNumbers = {
      0.0, -1.5, 0.125, 16384.0, std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()};
  const double number = kNumbers[random() % kNumbers.size()];
  const int whole = static_cast<int>(random() % 1000);
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return put(&Fields::SetInt32, &Fields::AddInt32, whole);
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Fields::SetInt64, &Fields::AddInt64, whole);
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Fields::SetUInt32, &Fields::AddUInt32, whole);
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(&Fields::SetUInt64, &Fields::AddUInt64, ~std::uint64_t{0} - whole);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return put(&Fields::SetFloat, &Fields::AddFloat, static_cast<float>(number));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Fields::SetDouble, &Fields::AddDouble, number / 3);
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Fields::SetBool, &Fields::AddBool, whole % 2 == 0);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Fields::SetEnumValue, &Fields::AddEnumValue, whole % 8);
    case FieldDescriptor::CPPTYPE_STRING:
      return put(&Fields::SetString, &Fields::AddString, "{é\"\\\n\x01<" + std::to_string(random()));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      FillAtRandom(
          *(field->is_repeated() ? fields.AddMessage(&message, field) : fields.MutableMessage(&message, field)), random,
          depth + 1);
  }
}

void FillAtRandom(protobuf::Message& message, std::mt19937& random, int depth) {
  const Descriptor& type = *message.GetDescriptor();
  const bool is_entry = type.options().map_entry();
  for (int index = 0; depth < 4 && index < type.field_count(); ++index) {
    for (auto count = is_entry ? 1 : random() % 3; count > 0; --count) {
      AddRandomValue(message, type.field(index), random, depth);
    }
  }
}

protobuf::Value ParsedJson(const std::string& json) {
  protobuf::Value value;
  EXPECT_TRUE(protobuf::util::JsonStringToMessage(json, &value).ok()) << json;
  return value;
}

TEST(JsonPrinterTest, EveryResponseReadsAsProtobufsOwnPrinterWritesIt) {
  std::mt19937 random(0);
  protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  for (const Route& route : Routes()) {
    for (int round = 0; round < 5; ++round) {
      const Descriptor& type = *route.method().output_type();
      const std::unique_ptr<protobuf::Message> message = NewMessage(type);
      FillAtRandom(*message, random, 0);
      std::string expected;
      ASSERT_TRUE(protobuf::util::MessageToJsonString(*message, &expected, options).ok());
      const std::string printed = Must(BinaryToJson(type, message->SerializeAsString()));
      ASSERT_TRUE(protobuf::util::MessageDifferencer::Equals(ParsedJson(printed), ParsedJson(expected)))
          << printed << "\n"
          << expected;
    }
  }
}

}  // namespace
}  // namespace akin::http
