#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "server/api/http/exchange.h"
#include "server/api/http/tls_context.h"

namespace akin::http {

// Speaks HTTP/1.1 on one port, with a thread for each connection.
class Listener {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Port 0 picks a free one. `handler` is called from many threads.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const std::string& host, int port, TlsContext tls,
                                                         std::chrono::milliseconds drain_time, Handler handler);
  // Takes no more requests, and gives the open ones `drain_time` to finish.
  virtual ~Listener() = default;

  virtual int port() const = 0;
  virtual void set_drain_time(std::chrono::milliseconds drain_time) = 0;
};

// Undoes percent-encoding.
std::string DecodePathSegment(const std::string& segment);

}  // namespace akin::http
