#include <httplib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

using testing::HasSubstr;

// The files of a new self-signed certificate for 127.0.0.1, which is its own authority.
struct Identity {
  Identity(const ScratchDirectory& scratch, const std::string& name)
      : certificate(scratch.path() / (name + ".crt")), key(scratch.path() / (name + ".key")) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> pair(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                                                   EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> x509(X509_new(), X509_free);
    X509_set_version(x509.get(), X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(x509.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(x509.get()), 3600);
    X509_set_pubkey(x509.get(), pair.get());
    X509_NAME* subject = X509_get_subject_name(x509.get());
    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(name.c_str()), -1,
                               -1, 0);
    X509_set_issuer_name(x509.get(), subject);
    X509_EXTENSION* hosts = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1");
    X509_add_ext(x509.get(), hosts, -1);
    X509_EXTENSION_free(hosts);
    X509_sign(x509.get(), pair.get(), EVP_sha256());
    using File = std::unique_ptr<BIO, decltype(&BIO_free)>;
    PEM_write_bio_X509(File(BIO_new_file(certificate.c_str(), "w"), BIO_free).get(), x509.get());
    PEM_write_bio_PrivateKey(File(BIO_new_file(key.c_str(), "w"), BIO_free).get(), pair.get(), nullptr, nullptr, 0,
                             nullptr, nullptr);
  }

  std::string certificate;
  std::string key;
};

class ListeningTest : public testing::Test {
 protected:
  Words TlsFlags(Words more) const {
    more.insert(more.end(), {"--tls-cert", own_.certificate, "--tls-key", own_.key, "--http-listen", "127.0.0.1:0"});
    return more;
  }

  static absl::Status Call(const ServerProcess& server, const client::TlsOptions& tls) {
    const auto client = client::Client::Connect(server.address(), {.tls = tls});
    return client.ok() ? client->jobs().List().status() : client.status();
  }

  // The status, or 0 if there was no reply.
  int CallOverHttps(const ServerProcess& server, const std::string& certificate, const std::string& key) const {
    httplib::Client client(server.http_url(), certificate, key);
    client.set_ca_cert_path(own_.certificate);
    const httplib::Result response = client.Get("/v1/jobs");
    return response ? response->status : 0;
  }

  // Why the server does not start.
  std::string Refusal(Words flags) const {
    flags.insert(flags.end(), {"--data-dir", scratch_.path() / "data"});
    const Process::Outcome outcome = RunProgram("akin-server", flags);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_FALSE(std::filesystem::exists(scratch_.path() / "data"));
    return outcome.err;
  }

  ScratchDirectory scratch_;
  Identity own_{scratch_, "server"};
  Identity member_{scratch_, "member"};
  Identity stranger_{scratch_, "stranger"};
};

TEST_F(ListeningTest, TlsServesOnlyClientsThatSpeakAndTrustIt) {
  const ServerProcess server(TlsFlags({}));
  Must(Call(server, {.authority = own_.certificate}));
  EXPECT_EQ(CallOverHttps(server, "", ""), 200);
  EXPECT_THAT(Call(server, {}), FailsWith(Code::kUnavailable, "pass --tls"));
  EXPECT_THAT(Call(server, {.enabled = true}), FailsWith(Code::kUnavailable, "--tls-ca"));
  EXPECT_THAT(Call(server, {.authority = stranger_.certificate}), FailsWith(Code::kUnavailable, "--tls-ca"));
  EXPECT_THAT(Call(server, {.authority = own_.key}), FailsWith(Code::kInvalidArgument, "CERTIFICATE"));
}

TEST_F(ListeningTest, MutualTlsAdmitsOnlyCertifiedClients) {
  const ServerProcess server(TlsFlags({"--tls-client-ca", member_.certificate}));
  EXPECT_EQ(RunProgram("akin", {"jobs", "list", "--server", server.address(), "--tls-ca", own_.certificate,
                                "--tls-cert", member_.certificate, "--tls-key", member_.key})
                .exit_code,
            0);
  EXPECT_THAT(Call(server, {.authority = own_.certificate}), FailsWith(Code::kUnavailable, "--tls-cert"));
  EXPECT_THAT(Call(server, {true, own_.certificate, stranger_.certificate, stranger_.key}),
              FailsWith(Code::kUnavailable, "--tls-cert"));
  EXPECT_EQ(CallOverHttps(server, member_.certificate, member_.key), 200);
  EXPECT_EQ(CallOverHttps(server, stranger_.certificate, stranger_.key), 0);
  EXPECT_EQ(CallOverHttps(server, "", ""), 0);
}

TEST_F(ListeningTest, CertificateDoesNotStandInForARequiredToken) {
  const ServerProcess server(TlsFlags({"--tls-client-ca", member_.certificate, "--require-tokens"}));
  EXPECT_THAT(Call(server, {true, own_.certificate, member_.certificate, member_.key}),
              FailsWith(Code::kUnauthenticated, "needs a token"));
  EXPECT_EQ(CallOverHttps(server, member_.certificate, member_.key), 401);
}

TEST_F(ListeningTest, RenewedCertificateIsServedWithoutARestart) {
  const ServerProcess server(TlsFlags({}));
  const Identity renewed(scratch_, "server");
  EXPECT_TRUE(Eventually([&] { return Call(server, {.authority = renewed.certificate}).ok(); }));
}

TEST_F(ListeningTest, ServerRefusesToListenBeyondLoopbackWithoutAuthentication) {
  for (const char* flag : {"--listen", "--http-listen"}) {
    for (const char* address : {"0.0.0.0:0", "[::]:0"}) {
      EXPECT_THAT(Refusal({flag, address}), HasSubstr("callers are not authenticated"));
    }
  }
  EXPECT_THAT(Refusal(TlsFlags({"--listen", "0.0.0.0:0"})), HasSubstr("callers are not authenticated"));
  for (const char* address : {"7450", ":7450", "127.0.0.1", "127.0.0.1:65536", "unix:1"}) {
    EXPECT_THAT(Refusal({"--require-tokens", "--listen", address}), HasSubstr("must be HOST:PORT"));
  }
}

TEST_F(ListeningTest, BadTlsFilesAreNamedAtStart) {
  EXPECT_THAT(Refusal({"--tls-client-ca", member_.certificate}), HasSubstr("both --tls-cert and --tls-key"));
  EXPECT_THAT(Refusal({"--tls-cert", scratch_.path() / "absent", "--tls-key", own_.key}),
              HasSubstr("absent as the TLS certificate"));
  EXPECT_THAT(Refusal({"--tls-cert", own_.certificate, "--tls-key", member_.key}),
              HasSubstr(member_.key + " as the TLS key"));
  EXPECT_THAT(Refusal(TlsFlags({"--tls-client-ca", own_.key})), HasSubstr("client authority"));
}

}  // namespace
}  // namespace akin
