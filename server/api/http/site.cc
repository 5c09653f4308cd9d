#include "server/api/http/site.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <cstdint>
#include <utility>

#include "proto/status/macros.h"
#include "server/api/http/authority.h"

namespace akin::http {
namespace {

struct Url {
  std::string origin;  // As a browser writes it.
  std::string host;
  std::string path;  // Without a final slash.
};

absl::StatusOr<Url> ParseUrl(std::string_view flag, const std::string& text) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(text, absl::MaxSplits("://", 1));
  const std::string scheme = absl::AsciiStrToLower(halves.first);
  const size_t slash = std::min(halves.second.find('/'), halves.second.size());
  std::string authority = absl::AsciiStrToLower(halves.second.substr(0, slash));
  if ((scheme != "http" && scheme != "https") || authority.empty() || text.find_first_of("*?#@ ") != text.npos) {
    return absl::InvalidArgumentError(
        fmt::format(R"({} is "{}", but takes an address such as https://example.org.)", flag, text));
  }
  if (authority.ends_with(scheme == "http" ? ":80" : ":443")) authority.erase(authority.rfind(':'));
  std::string path = halves.second.substr(slash);
  while (path.ends_with('/')) path.pop_back();
  return Url{scheme + "://" + authority, SplitAuthority(authority).host, path};
}

}  // namespace

absl::StatusOr<Site> Site::Of(const GatewayOptions& options) {
  Site site;
  const Authority listen = SplitAuthority(options.listen);
  site.listen_host_ = listen.host;
  if (listen.host.empty() || !absl::SimpleAtoi(listen.port, &site.listen_port_) ||
      !std::in_range<std::uint16_t>(site.listen_port_)) {
    return absl::InvalidArgumentError(
        fmt::format(R"(--http-listen is "{}", but takes HOST:PORT, such as 127.0.0.1:7451.)", options.listen));
  }
  // Off loopback every call needs a token or a certificate, which a foreign page does not have under any name.
  site.any_host_ = !site.on_loopback() && options.hosts.empty();
  for (const std::string& host : options.hosts) site.hosts_.insert(SplitAuthority(host).host);
  for (const std::string& origin : options.origins) {
    ASSIGN_OR_RETURN(const Url url, ParseUrl("--http-origin", origin));
    if (!url.path.empty()) {
      return absl::InvalidArgumentError(fmt::format("--http-origin takes no path. Pass {}.", url.origin));
    }
    site.origins_.insert(url.origin);
  }
  if (options.public_url.empty()) return site;
  ASSIGN_OR_RETURN(const Url url, ParseUrl("--http-public-url", options.public_url));
  site.hosts_.insert(url.host);
  site.origins_.insert(url.origin);
  site.prefix_ = url.path;
  return site;
}

bool Site::on_loopback() const { return NamesLoopback(listen_host_); }

absl::Status Site::CheckHost(const Request& request) const {
  const std::string host = SplitAuthority(request.header("Host")).host;
  if (any_host_ || NamesLoopback(host) || hosts_.contains(host)) return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format(R"(This server does not go by the name "{:.255}". If it should, pass --http-host.)", host));
}

absl::Status Site::CheckOrigin(const Request& request) const {
  const std::string origin = request.header("Origin");
  const std::string host = absl::AsciiStrToLower(request.header("Host"));
  // TLS may end at a proxy, so either scheme is this server's own.
  if (origin == "http://" + host || origin == "https://" + host || origins_.contains(origin)) return absl::OkStatus();
  // A picture, a script or a link brings no Origin.
  const std::string fetch_site = request.header("Sec-Fetch-Site");
  if (origin.empty() && fetch_site != "cross-site" && fetch_site != "same-site") return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("A page of {:.255} may not call this server. If it should, pass --http-origin.",
                  origin.empty() ? "another site" : origin));
}

Pairs Site::CrossOriginHeaders(const Request& request) const {
  const std::string origin = request.header("Origin");
  if (!origins_.contains(origin)) return {};
  if (request.method != "OPTIONS") {
    return {{"Access-Control-Allow-Origin", origin}, {"Access-Control-Expose-Headers", "Content-Disposition"}};
  }
  return {{"Access-Control-Allow-Origin", origin},
          {"Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE"},
          {"Access-Control-Allow-Headers", "Authorization, Content-Type"},
          {"Access-Control-Max-Age", "600"}};
}

}  // namespace akin::http
