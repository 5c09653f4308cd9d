#include "server/api/telemetry/log.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/text/escaping.h"

namespace akin {
namespace {

// Its messages are rendered already, with their fields.
constexpr std::string_view kEventLogger = "events";

LogFormat log_format = LogFormat::kText;
spdlog::logger* event_logger = nullptr;

void AppendQuoted(std::string_view text, std::string& line) {
  const bool is_utf8 = google::protobuf::internal::IsStructurallyValidUTF8(text.data(), static_cast<int>(text.size()));
  AppendJsonText(is_utf8 ? std::string(text) : absl::CHexEscape(std::string(text)), line);
}

void AppendMessage(std::string_view message, std::string& line) {
  if (log_format == LogFormat::kText && std::ranges::none_of(message, absl::ascii_iscntrl)) {
    line += message;
  } else {
    AppendQuoted(message, line);
  }
}

void AppendField(const LogField& field, std::string& line) {
  const auto* text = std::get_if<std::string_view>(&field.value);
  if (text != nullptr && text->empty()) return;
  line += log_format == LogFormat::kJson ? fmt::format(R"(,"{}":)", field.key) : fmt::format(" {}=", field.key);
  const auto is_plain = [](char character) { return absl::ascii_isgraph(character) && character != '"'; };
  if (text == nullptr) {
    line += fmt::format("{:.6f}", std::get<double>(field.value));
  } else if (log_format == LogFormat::kText && std::ranges::all_of(*text, is_plain)) {
    line += *text;
  } else {
    AppendQuoted(*text, line);
  }
}

class LineFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time), absl::UTCTimeZone());
    const spdlog::string_view_t level = spdlog::level::to_string_view(entry.level);
    const bool json = log_format == LogFormat::kJson;
    std::string line = json ? fmt::format(R"({{"time":"{}","level":"{}","message":)", time, level)
                            : fmt::format("{} {} ", time, level);
    const std::string_view payload(entry.payload.data(), entry.payload.size());
    if (entry.logger_name == spdlog::string_view_t(kEventLogger)) {
      line += payload;
    } else {
      AppendMessage(payload, line);
    }
    line += json ? "}\n" : "\n";
    out.append(line);
  }

  std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<LineFormatter>(); }
};

// What these two call errors are mostly a peer's, such as a failed handshake or a text that is not UTF-8.
void LogFromGrpc(gpr_log_func_args* entry) {
  LogEvent(entry->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn : spdlog::level::info, entry->message,
           {{"source", "grpc"}});
}

void LogFromProtobuf(google::protobuf::LogLevel /*level*/, const char* /*file*/, int /*line*/,
                     const std::string& message) {
  LogEvent(spdlog::level::warn, message, {{"source", "protobuf"}});
}

}  // namespace

void SetUpLog(LogFormat format, spdlog::level::level_enum level) {
  log_format = format;
  const auto sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  sink->set_formatter(std::make_unique<LineFormatter>());
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("akin", sink));
  spdlog::default_logger()->set_level(level);
  event_logger = new spdlog::logger(std::string(kEventLogger), sink);  // Never freed: gRPC's threads outlive main.
  event_logger->set_level(level);
  gpr_set_log_function(LogFromGrpc);
  google::protobuf::SetLogHandler(LogFromProtobuf);
}

bool IsLogged(spdlog::level::level_enum level) { return event_logger != nullptr && event_logger->should_log(level); }

void LogEvent(spdlog::level::level_enum level, std::string_view message, std::initializer_list<LogField> fields) {
  if (!IsLogged(level)) return;
  std::string line;
  AppendMessage(message, line);
  for (const LogField& field : fields) AppendField(field, line);
  event_logger->log(level, spdlog::string_view_t(line));
}

}  // namespace akin
