#pragma once

#include <google/protobuf/text_format.h>
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "proto/status/grpc.h"
#include "tests/server/api/served_test.h"

namespace akin {

using Code = absl::StatusCode;
using Words = std::vector<std::string>;

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) throw std::invalid_argument(text);
  return message;
}

// Whether the condition comes to hold within half a minute.
template <typename Condition>
bool Eventually(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

inline Process::Outcome RunProgram(std::string_view program, Words words) {
  words.insert(words.begin(), BuiltProgram(program));
  return Process(words).Wait();
}

// A server that requires tokens. Its `client_` is on the data directory's socket, and so the administrator.
class GuardedTest : public ServedTest {
 protected:
  explicit GuardedTest(Words flags = {}) : ServedTest(RequiringTokens(std::move(flags))) {
    client_ = Must(client::Client::Connect(server_.socket_address()));
  }

  // `fields` is a Token as text.
  v1::Token NewToken(const std::string& fields) const {
    return Must(client_.tokens().Create(FromText<v1::Token>(fields)));
  }
  v1::Token NewAnnotator(const std::string& name, const std::string& campaign) const {
    return NewToken(fmt::format(R"(role: ROLE_ANNOTATOR annotator: "{}" campaigns: "{}")", name, campaign));
  }

  // A client over TCP.
  client::Client Bearing(const std::string& secret) const {
    return Must(client::Client::Connect(server_.address(), {.token = secret}));
  }
  client::Client NewService() const { return Bearing(NewToken("role: ROLE_SERVICE").secret()); }

  std::string NewCampaign(const std::string& dataset) const {
    const std::string fields = fmt::format(R"(dataset: "{}" clusters: {})", dataset, kGroups);
    return Must(client_.campaigns().Create(FromText<v1::Campaign>(fields))).name();
  }

 private:
  static Words RequiringTokens(Words flags) {
    flags.emplace_back("--require-tokens");
    return flags;
  }
};

}  // namespace akin
