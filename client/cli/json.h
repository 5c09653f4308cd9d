#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace akin::cli {

std::string JsonString(std::string_view text);

// The message as an object on one line, with every field under its own name. Unlike in Protobuf's mapping, 64-bit
// counts are numbers and enums are the command line's words, which is what a shell script wants.
std::string ToJson(const google::protobuf::Message& message);

// Prints ToJson as a line.
void PrintJson(const google::protobuf::Message& message);

}  // namespace akin::cli
