#pragma once

#include <grpc/grpc.h>

#include <mutex>

namespace akin {

// gRPC shuts down with its last channel or server. After a large write, that can wait 10 s for its backup poller.
inline void KeepGrpcUntilExit() {
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

}  // namespace akin
