#include "client/tokens.h"

#include "akin/v1/token.grpc.pb.h"
#include "client/internal/calls.h"

namespace akin::client {
namespace {

using TokenStub = v1::TokenService::Stub;

}  // namespace

absl::StatusOr<v1::Token> Tokens::Create(const v1::Token& token) const {
  v1::CreateTokenRequest request;
  *request.mutable_token() = token;
  request.set_request_id(NewRequestId());
  return internal::Call(connection_, &TokenStub::CreateToken, request);
}

absl::StatusOr<std::vector<v1::Token>> Tokens::List() const {
  return internal::ListAll(connection_, &TokenStub::ListTokens, &v1::ListTokensResponse::mutable_tokens);
}

absl::Status Tokens::Delete(const std::string& name) const {
  return internal::CallDelete(connection_, &TokenStub::DeleteToken, internal::Named<v1::DeleteTokenRequest>(name));
}

absl::StatusOr<v1::Token> Tokens::Caller() const {
  return internal::Call(connection_, &TokenStub::GetCaller, v1::GetCallerRequest());
}

}  // namespace akin::client
