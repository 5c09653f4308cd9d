#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "proto/status/macros.h"
#include "server/common/messages.h"

namespace akin {

// Cuts a stream of bytes into the `data` of messages, the first of which also has a header's fields.
template <typename Message>
class PartWriter {
 public:
  // `send` outlives this.
  PartWriter(Message header, Sender<Message> send) : part_(std::move(header)), send_(send) {}

  absl::Status Write(std::string_view bytes) {
    constexpr size_t kPartBytes = 1 << 20;
    while (!bytes.empty()) {
      if (part_.data().size() == kPartBytes) RETURN_IF_ERROR(Flush());
      const size_t taken = std::min(bytes.size(), kPartBytes - part_.data().size());
      part_.mutable_data()->append(bytes.substr(0, taken));
      bytes.remove_prefix(taken);
    }
    return absl::OkStatus();
  }

  // Sends what is left, and then `last`.
  absl::Status Finish(std::string_view last = {}) {
    RETURN_IF_ERROR(Write(last));
    return Flush();
  }

 private:
  absl::Status Flush() {
    RETURN_IF_ERROR(send_(part_));
    part_.Clear();
    return absl::OkStatus();
  }

  Message part_;
  Sender<Message> send_;
};

// The end of a stored file's name.
inline std::string_view ChecksumInName(std::string_view file) { return file.substr(file.rfind('.') + 1); }

}  // namespace akin
