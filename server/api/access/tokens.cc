#include "server/api/access/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "server/api/access/rules.h"
#include "server/api/access/secrets.h"
#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/common/pages.h"
#include "storage/token_store.h"

namespace akin {
namespace {

using google::protobuf::util::TimeUtil;

constexpr Collection kTokens("token");
constexpr size_t kMaxTokens = 10'000;
constexpr int kMaxCampaigns = 100;
constexpr int kDaysKeptAfterExpiry = 30;

bool Manages(const Caller& caller, const v1::Token& token) {
  return caller.token().role() == v1::Token::ROLE_ADMINISTRATOR || token.role() == v1::Token::ROLE_ANNOTATOR;
}

absl::Status CheckGrant(const v1::Token& token) {
  if (token.role() == v1::Token::ROLE_UNSPECIFIED || !v1::Token::Role_IsValid(token.role())) {
    return absl::InvalidArgumentError("A token needs a --role: administrator, service, annotator or worker.");
  }
  if (token.role() != v1::Token::ROLE_ANNOTATOR) {
    if (token.annotator().empty() && token.campaigns().empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "Only an annotator's token is limited to a name and campaigns. Pass --role annotator, or drop --annotator and "
        "--campaign.");
  }
  if (token.annotator().empty()) return absl::InvalidArgumentError("Say who answers with the token: --annotator NAME.");
  if (token.annotator() == "owner" || token.annotator() == "import") {
    return absl::InvalidArgumentError(
        fmt::format(R"("{}" stands for the campaign's owner in its log. Choose another name.)", token.annotator()));
  }
  if (token.campaigns().empty() || token.campaigns_size() > kMaxCampaigns) {
    return absl::InvalidArgumentError(
        fmt::format("An annotator's token needs 1 to {} campaigns: --campaign NAME.", kMaxCampaigns));
  }
  return CheckLength("annotator", token.annotator(), kMaxNameBytes);
}

absl::Status CheckExpiry(const google::protobuf::Timestamp& time) {
  if (time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 || time.nanos() > 999'999'999) {
    return absl::InvalidArgumentError("expire_time is not a time. Leave it unset for a token that never expires.");
  }
  return time <= Now() ? absl::InvalidArgumentError("expire_time has passed already.") : absl::OkStatus();
}

}  // namespace

absl::Status Tokens::Load() {
  ASSIGN_OR_RETURN(const auto records, database_.Read(token_store::ListAll));
  for (const token_store::Record& record : records) {
    ASSIGN_OR_RETURN(v1::Token token, ParseStored<v1::Token>(record.message));
    Remember(record.id, record.hash, std::move(token));
  }
  return absl::OkStatus();
}

absl::Status Tokens::AddFile(const std::filesystem::path& file, v1::Token::Role role) {
  ASSIGN_OR_RETURN(const std::string secret, ReadSecret(file));
  v1::Token token;
  token.set_name(fmt::format("tokens/{}-file", RoleWord(role)));
  token.set_role(role);
  if (by_hash_.emplace(HashOfSecret(secret), std::make_shared<Caller>(token)).second) return absl::OkStatus();
  return absl::InvalidArgumentError(file.string() + " holds a token that is in use already. Put a new one in it.");
}

absl::StatusOr<std::shared_ptr<const Caller>> Tokens::Authenticate(std::string_view secret) const {
  // The time of this search can tell only of hashes, from which no secret follows.
  const std::string hash = HashOfSecret(secret);
  const std::shared_lock lock(mutex_);
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end()) return absl::UnauthenticatedError("The token is unknown, or has been revoked.");
  RETURN_IF_ERROR(found->second->Check());
  return found->second;
}

absl::StatusOr<v1::Token> Tokens::Checked(const v1::Token& wanted) const {
  RETURN_IF_ERROR(CheckGrant(wanted));
  RETURN_IF_ERROR(CheckLength("display_name", wanted.display_name(), kMaxNameBytes));
  v1::Token token;
  token.set_display_name(wanted.display_name().empty() ? wanted.annotator() : wanted.display_name());
  token.set_role(wanted.role());
  token.set_annotator(wanted.annotator());
  for (const std::string& campaign : wanted.campaigns()) {
    ASSIGN_OR_RETURN(const std::int64_t id, kCampaigns.Id(campaign));
    RETURN_IF_ERROR(catalog_.dataset_of_campaign(campaign).status());
    if (std::ranges::count(token.campaigns(), kCampaigns.Name(id)) == 0) token.add_campaigns(kCampaigns.Name(id));
  }
  if (wanted.has_expire_time()) {
    RETURN_IF_ERROR(CheckExpiry(wanted.expire_time()));
    *token.mutable_expire_time() = wanted.expire_time();
  }
  *token.mutable_create_time() = Now();
  return token;
}

absl::StatusOr<v1::Token> Tokens::Create(const Caller& caller, const v1::CreateTokenRequest& request) {
  if (!Manages(caller, request.token())) {
    return absl::PermissionDeniedError("A service may make annotators' tokens only. Ask an administrator.");
  }
  RETURN_IF_ERROR(CheckLength("request_id", request.request_id(), kMaxNameBytes));
  ASSIGN_OR_RETURN(v1::Token token, Checked(request.token()));
  token.set_creator(caller.token().name());
  ASSIGN_OR_RETURN(const std::string secret, NewSecret());

  const std::lock_guard changing(change_mutex_);
  ASSIGN_OR_RETURN(std::int64_t id, database_.Read([&](Connection& sql) {
    return token_store::IdOfRequest(sql, request.request_id());
  }));
  if (id == 0) {
    ASSIGN_OR_RETURN(id, Insert(token, HashOfSecret(secret), request.request_id()));
  } else if (stored_.at(id).holder->token().creator() == token.creator()) {
    RETURN_IF_ERROR(ReplaceSecret(id, HashOfSecret(secret)));
  } else {
    return absl::AlreadyExistsError("Another caller has used this request_id. Choose a new one.");
  }
  token = stored_.at(id).holder->token();
  token.set_secret(secret);
  return token;
}

absl::StatusOr<std::int64_t> Tokens::Insert(const v1::Token& token, const std::string& hash,
                                            const std::string& request_id) {
  const google::protobuf::Timestamp long_ago = Now() - TimeUtil::HoursToDuration(24 * kDaysKeptAfterExpiry);
  std::vector<std::int64_t> stale;
  for (const auto& [id, stored] : stored_) {
    if (stored.holder->ExpiredBy(long_ago)) stale.push_back(id);
  }
  if (!stale.empty()) RETURN_IF_ERROR(Revoke(stale));
  if (stored_.size() >= kMaxTokens) {
    return absl::ResourceExhaustedError(fmt::format("There are {} tokens already. Revoke some.", kMaxTokens));
  }
  ASSIGN_OR_RETURN(const std::int64_t id, database_.Write([&](Connection& sql) {
    return token_store::Insert(sql, hash, request_id, token.SerializeAsString());
  }));
  Remember(id, hash, token);
  return id;
}

absl::Status Tokens::ReplaceSecret(std::int64_t id, const std::string& hash) {
  RETURN_IF_ERROR(database_.Write([&](Connection& sql) { return token_store::ReplaceHash(sql, id, hash); }));
  const std::lock_guard lock(mutex_);
  Stored& stored = stored_.at(id);
  by_hash_.erase(std::exchange(stored.hash, hash));
  by_hash_[hash] = stored.holder;
  return absl::OkStatus();
}

void Tokens::Remember(std::int64_t id, const std::string& hash, v1::Token token) {
  token.set_name(kTokens.Name(id));
  const auto holder = std::make_shared<Caller>(std::move(token));
  const std::lock_guard lock(mutex_);
  stored_[id] = {id, hash, holder};
  by_hash_[hash] = holder;
}

absl::StatusOr<v1::ListTokensResponse> Tokens::List(const Caller& caller, const v1::ListTokensRequest& request) const {
  ASSIGN_OR_RETURN(const Page page, Page::Of("tokens", request.page_token(), request.page_size()));
  std::vector<Stored> records;
  const std::shared_lock lock(mutex_);
  for (auto next = stored_.upper_bound(page.position()); next != stored_.end() && std::ssize(records) <= page.size();
       ++next) {
    if (Manages(caller, next->second.holder->token())) records.push_back(next->second);
  }
  const auto token_of = [](const Stored& stored) -> absl::StatusOr<v1::Token> { return stored.holder->token(); };
  v1::ListTokensResponse response;
  ASSIGN_OR_RETURN(*response.mutable_next_page_token(), page.FillById(records, token_of, *response.mutable_tokens()));
  return response;
}

absl::Status Tokens::Delete(const Caller& caller, const v1::DeleteTokenRequest& request) {
  if (request.name().ends_with("-file")) {
    return absl::FailedPreconditionError("A token from a file is revoked by changing the file and restarting.");
  }
  ASSIGN_OR_RETURN(const std::int64_t id, kTokens.Id(request.name()));
  const std::lock_guard changing(change_mutex_);
  if (!stored_.contains(id)) return kTokens.NotFound(id);
  if (!Manages(caller, stored_.at(id).holder->token())) {
    return absl::PermissionDeniedError("A service may revoke annotators' tokens only. Ask an administrator.");
  }
  return Revoke({&id, 1});
}

absl::Status Tokens::Revoke(std::span<const std::int64_t> ids) {
  RETURN_IF_ERROR(database_.Write([&](Connection& sql) {
    for (const std::int64_t id : ids) RETURN_IF_ERROR(token_store::Delete(sql, id));
    return absl::OkStatus();
  }));
  const std::lock_guard lock(mutex_);
  for (const std::int64_t id : ids) {
    const Stored stored = std::move(stored_.extract(id).mapped());
    stored.holder->Revoke();
    by_hash_.erase(stored.hash);
  }
  return absl::OkStatus();
}

}  // namespace akin
