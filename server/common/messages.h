#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <string_view>

namespace akin {

// Sends the next message of a streamed reply. An error means that the caller has gone.
template <typename Message>
using Sender = absl::FunctionRef<absl::Status(const Message&)>;

// Fills in the next message of a streamed request, or returns false at its end.
template <typename Message>
using Receiver = absl::FunctionRef<bool(Message&)>;

template <typename Message>
absl::StatusOr<Message> ParseStored(std::string_view bytes) {
  Message message;
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return message;
  return absl::DataLossError(
      fmt::format("A stored {} is damaged. Restore the data directory from a backup.", Message::descriptor()->name()));
}

}  // namespace akin
