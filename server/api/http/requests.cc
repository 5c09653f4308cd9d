#include "server/api/http/requests.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "proto/status/macros.h"

namespace akin::http {
namespace {

constexpr size_t kMaxJsonBytes = 16 << 20;
constexpr size_t kFilePieceBytes = 1 << 20;

absl::Status JsonTooLarge() {
  return absl::OutOfRangeError("A message may have 16 MiB of JSON. Send it in smaller ones, or upload a file.");
}

absl::Status BodyCutShort() {
  return absl::InvalidArgumentError("The request's body is cut short or malformed, or this route takes none.");
}

bool IsBlank(const std::string& text) { return absl::StripAsciiWhitespace(text).empty(); }

absl::StatusOr<std::string> BodyMessage(const Route& route, const Request& request) {
  if (request.body_size > std::int64_t{kMaxJsonBytes}) return JsonTooLarge();
  std::string json;
  const bool whole = request.body([&](std::string_view bytes) { return json.append(bytes).size() <= kMaxJsonBytes; });
  if (!whole) return json.size() > kMaxJsonBytes ? JsonTooLarge() : BodyCutShort();
  if (IsBlank(json)) return "";
  const FieldDescriptor* field = route.body_field();
  if (field == nullptr) return JsonToBinary(*route.method().input_type(), json);
  ASSIGN_OR_RETURN(const std::string value, JsonToBinary(*field->message_type(), json));
  return MessageWith(*field, value);
}

// With the file's whole size, where the body tells it, so that one past the limit is refused at once.
absl::StatusOr<std::string> SizedPart(const Descriptor& type, const std::string& part, const Request& request) {
  const std::int64_t offset = Decoded(type, part).Integer("offset");
  if (!request.body_size || offset < 0 || offset > INT64_MAX - *request.body_size) return part;
  ASSIGN_OR_RETURN(const std::string size,
                   MessageWithParameter(type, "size_bytes", std::to_string(offset + *request.body_size)));
  return size + part;
}

absl::Status WriteFile(const Descriptor& type, const std::string& header, const Request& request, Rpc& rpc) {
  bool wanted = rpc.Write(MessageWith(*type.FindFieldByName("header"), header));
  std::string piece;
  const auto flush = [&] {
    wanted = wanted && (piece.empty() || rpc.Write(MessageWith(*type.FindFieldByName("data"), piece)));
    piece.clear();
    return wanted;
  };
  const bool whole = wanted && request.body([&](std::string_view bytes) {
    return piece.append(bytes).size() < kFilePieceBytes || flush();
  });
  if (flush() && whole) rpc.Write(MessageWith(*type.FindFieldByName("end"), ""));
  rpc.EndWrites();
  if (whole || !wanted) return absl::OkStatus();
  // Letting the call end keeps what has arrived for the upload to resume from.
  rpc.Finish().IgnoreError();
  return BodyCutShort();
}

absl::Status WriteLines(const Descriptor& type, const Request& request, Rpc& rpc) {
  absl::Status status;
  bool wanted = true;
  std::string line;
  std::int64_t number = 0;
  const auto end_line = [&] {
    ++number;
    const std::string json = std::exchange(line, {});
    if (IsBlank(json)) return;
    const absl::StatusOr<std::string> message = JsonToBinary(type, json);
    if (message.ok()) {
      wanted = rpc.Write(*message);
    } else {
      status = absl::InvalidArgumentError(fmt::format("Line {}: {}", number, std::string(message.status().message())));
    }
  };
  const bool whole = request.body([&](std::string_view bytes) {
    while (!bytes.empty() && wanted && status.ok()) {
      const size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      line.append(bytes.substr(0, length));
      bytes.remove_prefix(length);
      if (line.size() > kMaxJsonBytes) {
        status = JsonTooLarge();
      } else if (line.ends_with('\n')) {
        end_line();
      }
    }
    return wanted && status.ok();
  });
  if (whole) end_line();
  RETURN_IF_ERROR(status);
  if (!whole && wanted) return BodyCutShort();
  rpc.EndWrites();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> AddressedMessage(const Route& route, const Pairs& path_values, const Request& request) {
  const Descriptor& type = route.addressed_type();
  const FieldDescriptor* part_field = route.part_field();
  std::string message;
  std::string part;
  for (const Pairs* values : {&request.query, &path_values}) {
    for (const auto& [name, text] : *values) {
      const bool of_part =
          part_field != nullptr && FindField(*part_field->message_type(), name.substr(0, name.find('.')));
      ASSIGN_OR_RETURN(const std::string value,
                       MessageWithParameter(of_part ? *part_field->message_type() : type, name, text));
      (of_part ? part : message) += value;
    }
  }
  if (part_field == nullptr) return message;
  ASSIGN_OR_RETURN(part, SizedPart(*part_field->message_type(), part, request));
  return MessageWith(*part_field, part) + message;
}

absl::Status WriteRequests(const Route& route, const Pairs& path_values, const Request& request, Rpc& rpc) {
  const Descriptor& type = *route.method().input_type();
  if (route.body() == kMessageLines) {
    if (!request.query.empty()) return absl::InvalidArgumentError("This route takes no query: the lines say it all.");
    return WriteLines(type, request, rpc);
  }
  ASSIGN_OR_RETURN(const std::string addressed, AddressedMessage(route, path_values, request));
  if (route.body() == kFileBytes) return WriteFile(type, addressed, request, rpc);
  ASSIGN_OR_RETURN(const std::string body, BodyMessage(route, request));
  rpc.WriteLast(body + addressed);
  return absl::OkStatus();
}

}  // namespace akin::http
