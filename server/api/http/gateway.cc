#include "server/api/http/gateway.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "proto/status/macros.h"
#include "server/api/http/calls.h"
#include "server/api/http/listener.h"
#include "server/api/http/site.h"
#include "server/api/http/static_files.h"

namespace akin::http {
namespace {

// The page runs its own scripts alone, cannot turn text into markup, and loads nothing from elsewhere but pictures.
constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' https: http: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

}  // namespace

struct Gateway::Parts {
  Response Dispatch(Request request) const {
    if (const absl::Status status = site.CheckHost(request); !status.ok()) return ErrorResponse(status);
    const std::string& prefix = site.prefix();
    // The page's addresses are relative to its folder.
    if (!prefix.empty() && request.path == prefix) return {.status = 308, .headers = {{"Location", prefix + "/"}}};
    if (request.path.starts_with(prefix + "/")) request.path.erase(0, prefix.size());
    // Any site may link to the page, as an invitation in a mail does.
    if (std::optional<Response> file = ServeStaticFile(request)) return *std::move(file);
    if (const absl::Status status = site.CheckOrigin(request); !status.ok()) return ErrorResponse(status);
    if (request.method == "OPTIONS") return {.status = 204};
    Response response = ServeCall(channel, request, require_token);
    response.headers.emplace_back("Cache-Control", "no-store");
    return response;
  }

  Response Respond(const Request& request) const {
    Response response;
    try {
      response = Dispatch(request);
    } catch (const std::exception& error) {
      spdlog::error("An HTTP request failed: {}", error.what());
      response = ErrorResponse(absl::InternalError(error.what()));
    }
    std::ranges::move(site.CrossOriginHeaders(request), std::back_inserter(response.headers));
    response.headers.insert(response.headers.end(), {{"Content-Security-Policy", kContentSecurityPolicy},
                                                     {"Referrer-Policy", "no-referrer"},
                                                     {"X-Content-Type-Options", "nosniff"}});
    return response;
  }

  Site site;
  std::shared_ptr<grpc::Channel> channel;
  bool require_token;
  std::string url;
  std::unique_ptr<Listener> listener;
};

void AddGatewayFlags(CLI::App& app, GatewayOptions& options) {
  app.add_option("--http-listen", options.listen, "HOST:PORT to serve HTTP/JSON and the page on")
      ->envname("AKIN_HTTP_LISTEN");
  app.add_option("--http-public-url", options.public_url, "Where browsers find the page behind a proxy")
      ->envname("AKIN_HTTP_PUBLIC_URL");
  app.add_option("--http-host", options.hosts, "Names that a request's Host may have, besides loopback's")
      ->delimiter(',')
      ->envname("AKIN_HTTP_HOST");
  app.add_option("--http-origin", options.origins, "Other sites whose pages may call the API")
      ->delimiter(',')
      ->envname("AKIN_HTTP_ORIGIN");
}

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(const GatewayOptions& options,
                                                        std::shared_ptr<grpc::Channel> channel) {
  ASSIGN_OR_RETURN(const Site site, Site::Of(options));
  ASSIGN_OR_RETURN(const TlsContext tls, LoadTlsContext(options.tls));
  const bool open_to_anybody = !site.on_loopback() && options.tls.client_authority.empty();
  auto parts = std::make_unique<Parts>(site, std::move(channel), options.require_token || open_to_anybody);
  ASSIGN_OR_RETURN(parts->listener, Listener::Start(site.listen_host(), site.listen_port(), tls, options.drain_time,
                                                    std::bind_front(&Parts::Respond, parts.get())));
  parts->url = fmt::format("{}://{}:{}", options.tls.certificate.empty() ? "http" : "https",
                           options.listen.substr(0, options.listen.rfind(':')), parts->listener->port());
  return std::unique_ptr<Gateway>(new Gateway(std::move(parts)));
}

Gateway::Gateway(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Gateway::~Gateway() = default;

void Gateway::set_drain_time(std::chrono::milliseconds drain_time) { parts_->listener->set_drain_time(drain_time); }

const std::string& Gateway::url() const { return parts_->url; }

}  // namespace akin::http
