#pragma once

#include <absl/status/statusor.h>

#include <set>
#include <string>

#include "server/api/http/exchange.h"
#include "server/api/http/gateway.h"

namespace akin::http {

// The addresses that the gateway goes by, and whose pages may call it. A browser does whatever a page asks of it, also
// to a server on loopback, but it says truly which host it meant and which page asks.
class Site {
 public:
  static absl::StatusOr<Site> Of(const GatewayOptions& options);

  // Without brackets.
  const std::string& listen_host() const { return listen_host_; }
  int listen_port() const { return listen_port_; }
  bool on_loopback() const;
  // Such as "/akin", or empty.
  const std::string& prefix() const { return prefix_; }

  // Refuses a foreign name that has been made to resolve to this server.
  absl::Status CheckHost(const Request& request) const;
  // Refuses what a page of another site has asked for, unless that is listed.
  absl::Status CheckOrigin(const Request& request) const;
  // The headers that let a listed site's page send the request and read its response. None for any other.
  Pairs CrossOriginHeaders(const Request& request) const;

 private:
  std::string listen_host_;
  int listen_port_ = 0;
  std::string prefix_;
  bool any_host_ = false;
  std::set<std::string> hosts_;
  std::set<std::string> origins_;
};

}  // namespace akin::http
