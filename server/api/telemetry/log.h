#pragma once

#include <spdlog/common.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace akin {

enum class LogFormat : std::uint8_t { kText, kJson };

// Sends spdlog's, gRPC's and Protobuf's messages to standard error, one line each. Call it before any thread starts.
void SetUpLog(LogFormat format, spdlog::level::level_enum level);

struct LogField {
  std::string_view key;
  std::variant<std::string_view, double> value;
};

bool IsLogged(spdlog::level::level_enum level);

// Logs a message with named values, but for empty texts. Pass no secret, and nothing that may quote a cell.
void LogEvent(spdlog::level::level_enum level, std::string_view message, std::initializer_list<LogField> fields);

}  // namespace akin
