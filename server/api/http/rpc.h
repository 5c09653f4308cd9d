#pragma once

#include <absl/status/status.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/api/http/schema.h"

namespace grpc {
class Channel;
}

namespace akin::http {

// One gRPC call of any kind, on binary messages: write, end the writes, read to the end, then finish. The server
// hears of it only with the first write.
class Rpc {
 public:
  // `authorization` is printable ASCII, or empty. While the call waits, it is cancelled if `abandoned` says so.
  Rpc(const std::shared_ptr<grpc::Channel>& channel, const MethodDescriptor& method, const std::string& authorization,
      std::function<bool()> abandoned);
  // Cancels a call that has not finished.
  ~Rpc();

  // False once the server has replied or ended the call, so that there is no point in writing more.
  bool Write(const std::string& message);
  void EndWrites();
  // Write and EndWrites at once.
  void WriteLast(const std::string& message);
  // Nothing after the last response.
  std::optional<std::string> Read();
  // Skips any further responses.
  absl::Status Finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace akin::http
