#include "akin/v1/token.grpc.pb.h"
#include "server/api/access/tokens.h"
#include "server/api/serve.h"
#include "server/api/services.h"

namespace akin {
namespace {

class TokenService final : public v1::TokenService::Service {
 public:
  TokenService(Gate& gate, Tokens& tokens) : gate_(gate), tokens_(tokens) {}

  grpc::Status CreateToken(grpc::ServerContext* context, const v1::CreateTokenRequest* request,
                           v1::Token* response) override {
    return Serve(gate_, context, request, response,
                 [&](const OpenCall& call) { return tokens_.Create(call.who(), *request); });
  }

  grpc::Status ListTokens(grpc::ServerContext* context, const v1::ListTokensRequest* request,
                          v1::ListTokensResponse* response) override {
    return Serve(gate_, context, request, response,
                 [&](const OpenCall& call) { return tokens_.List(call.who(), *request); });
  }

  grpc::Status DeleteToken(grpc::ServerContext* context, const v1::DeleteTokenRequest* request,
                           google::protobuf::Empty* response) override {
    return Serve(gate_, context, request, response, [&](const OpenCall& call) {
      RETURN_IF_ERROR(tokens_.Delete(call.who(), *request));
      gate_.EndRevokedStreams();
      return absl::OkStatus();
    });
  }

  grpc::Status GetCaller(grpc::ServerContext* context, const v1::GetCallerRequest* request,
                         v1::Token* response) override {
    return Serve(gate_, context, request, response,
                 [](const OpenCall& call) -> absl::StatusOr<v1::Token> { return call.who().token(); });
  }

 private:
  Gate& gate_;
  Tokens& tokens_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTokenService(Gate& gate, Tokens& tokens) {
  return std::make_unique<TokenService>(gate, tokens);
}

}  // namespace akin
