#include "server/api/http/tls_context.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include "proto/status/macros.h"

namespace akin::http {
namespace {

absl::Status UnusableFile(std::string_view what, const std::filesystem::path& file) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return absl::InvalidArgumentError(
      fmt::format("Cannot use {} as the TLS {}: {}.", file.string(), what, reason ? reason : "it is unreadable"));
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> ReadTlsFiles(const TlsFiles& files) {
  if (files.certificate.empty() && files.key.empty() && files.client_authority.empty()) return nullptr;
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const tls = context.get();
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
  // OpenSSL would ask at the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(tls, files.certificate.c_str()) != 1) {
    return UnusableFile("certificate", files.certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(tls, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1) {
    return UnusableFile("key", files.key);
  }
  if (files.client_authority.empty()) return context;
  if (SSL_CTX_load_verify_file(tls, files.client_authority.c_str()) != 1) {
    return UnusableFile("client authority", files.client_authority);
  }
  SSL_CTX_set_client_CA_list(tls, SSL_load_client_CA_file(files.client_authority.c_str()));
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, a verified caller that resumes its session is refused.
  constexpr unsigned char kSessionContext[] = "akin";
  SSL_CTX_set_session_id_context(tls, kSessionContext, sizeof(kSessionContext));
  return context;
}

}  // namespace

absl::StatusOr<TlsContext> LoadTlsContext(const TlsFiles& files) {
  TlsContext context(files);
  RETURN_IF_ERROR(context.Refresh());
  return context;
}

SSL_CTX* TlsContext::Current() {
  if (context_ == nullptr) return nullptr;
  if (const absl::Status status = Refresh(); !status.ok()) spdlog::warn("{}", std::string(status.message()));
  return context_.get();
}

absl::Status TlsContext::Refresh() {
  std::error_code missing;
  std::vector times = {last_write_time(files_.certificate, missing), last_write_time(files_.key, missing),
                       last_write_time(files_.client_authority, missing)};
  if (times == write_times_) return absl::OkStatus();
  write_times_ = std::move(times);
  ASSIGN_OR_RETURN(context_, ReadTlsFiles(files_));
  return absl::OkStatus();
}

}  // namespace akin::http
