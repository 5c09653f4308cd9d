#include "server/api/access/rules.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

namespace akin {
namespace {

using enum Rule::Callers;
using enum Rule::Subject;

// annotator_view.cc narrows what an annotator asks for and gets, and tokens.cc what a service does with tokens.
constexpr auto kRules = std::to_array<Rule>({
    {"BackupService/StreamBackup", kAdministrators},

    {"CampaignService/CreateCampaign", kServices},
    {"CampaignService/GetCampaign", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ListCampaigns", kServices},
    {"CampaignService/UpdateCampaign", kServices},
    {"CampaignService/DeleteCampaign", kServices},
    {"CampaignService/ListStrategies", kServices},
    {"CampaignService/NextQuestions", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ReleaseQuestions", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/SubmitAnswers", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/Annotate", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/UndoAnswer", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ChangeConstraint", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ImportConstraints", kServices},
    {"CampaignService/ListConstraints", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ExportConstraints", kServices},
    {"CampaignService/ListConflicts", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/ListNeighborhoods", kServices},
    {"CampaignService/ListAnnotators", kServices},
    {"CampaignService/GetClustering", kServicesAndAnnotators, kOwnCampaign},
    {"CampaignService/SnapshotCampaign", kServices},
    {"CampaignService/NameCluster", kServices},
    {"CampaignService/MergeClusters", kServices},

    {"DatasetService/UploadDataset", kServices},
    {"DatasetService/GetUpload", kServices},
    {"DatasetService/GetDataset", kServices},
    {"DatasetService/ListDatasets", kServices},
    {"DatasetService/DeleteDataset", kServices},
    {"DatasetService/ListRows", kServicesAndAnnotators, kOwnDataset},

    {"JobService/CreateJob", kServices},
    {"JobService/GetJob", kServices},
    {"JobService/ListJobs", kServices},
    {"JobService/WatchJob", kServices},
    {"JobService/CancelJob", kServices},
    {"JobService/DeleteJob", kServices},
    {"JobService/ListMethods", kServices},

    {"LayoutService/StreamLayout", kServicesAndAnnotators, kOwnCampaignOrResult},

    {"ResultService/GetResult", kServicesAndAnnotators, kOwnResult},
    {"ResultService/ListResults", kServices},
    {"ResultService/DeleteResult", kServices},
    {"ResultService/DeriveResult", kServices},
    {"ResultService/ListAssignments", kServicesAndAnnotators, kOwnResult},
    {"ResultService/StreamAssignments", kServicesAndAnnotators, kOwnResult},
    {"ResultService/ListClusters", kServicesAndAnnotators, kOwnResult},
    {"ResultService/ListFeatureWeights", kServices},
    {"ResultService/MeasureHubness", kServices},
    {"ResultService/ExportResult", kServicesAndAnnotators, kOwnResult},
    {"ResultService/Predict", kServices},
    {"ResultService/StreamPredict", kServices},
    {"ResultService/PredictFile", kServices},

    {"TokenService/CreateToken", kServices},
    {"TokenService/ListTokens", kServices},
    {"TokenService/DeleteToken", kServices},
    {"TokenService/GetCaller", kEveryRole},

    {"WorkerService/*", kWorkers},
});

constexpr Rule kReflectionRule = {"ServerReflection/*", kServices};

bool IsAudited(std::string_view method) {
  constexpr auto kVerbs = std::to_array<std::string_view>(
      {"Cancel", "Create", "Delete", "Export", "Import", "Merge", "Snapshot", "StreamBackup", "Update", "Upload"});
  return std::ranges::any_of(kVerbs, [&](std::string_view verb) { return method.starts_with(verb); });
}

std::optional<RuledMethod> WithRule(const google::protobuf::MethodDescriptor& method) {
  const std::string service = method.service()->name() + "/";
  auto rule = std::ranges::find(kRules, service + method.name(), &Rule::method);
  if (rule == kRules.end()) rule = std::ranges::find(kRules, service + "*", &Rule::method);
  if (rule == kRules.end()) return std::nullopt;
  return RuledMethod{service + method.name(), *rule, IsAudited(method.name())};
}

using MethodsByRequest = std::map<std::pair<const google::protobuf::Descriptor*, bool>, std::optional<RuledMethod>>;

MethodsByRequest IndexMethods() {
  std::set<std::string_view> services;
  for (const Rule& rule : kRules) services.insert(rule.method.substr(0, rule.method.find('/')));
  MethodsByRequest methods;
  for (const std::string_view name : services) {
    const google::protobuf::ServiceDescriptor* service =
        google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(fmt::format("akin.v1.{}", name));
    for (int index = 0; service != nullptr && index < service->method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *service->method(index);
      const auto [entry, is_new] = methods.try_emplace({method.input_type(), method.client_streaming()});
      // Two methods that share a request cannot be told apart, so neither gets the other's rule.
      entry->second = is_new ? WithRule(method) : std::nullopt;
    }
  }
  return methods;
}

}  // namespace

absl::Status Rule::Allows(v1::Token::Role role, std::string_view called) const {
  const bool allowed =
      role == v1::Token::ROLE_ADMINISTRATOR || callers == kEveryRole ||
      (role == v1::Token::ROLE_SERVICE && (callers == kServices || callers == kServicesAndAnnotators)) ||
      (role == v1::Token::ROLE_ANNOTATOR && callers == kServicesAndAnnotators) ||
      (role == v1::Token::ROLE_WORKER && callers == kWorkers);
  if (allowed) return absl::OkStatus();
  const std::string_view needed = callers == kAdministrators ? "an administrator"
                                  : callers == kWorkers      ? "a worker"
                                                             : "a service";
  return absl::PermissionDeniedError(
      fmt::format("A token with the role {} may not call {}. Use that of {}.", RoleWord(role), called, needed));
}

const RuledMethod* FindRuledMethod(const google::protobuf::Descriptor* request, bool streamed) {
  static const MethodsByRequest methods = IndexMethods();
  const auto found = methods.find({request, streamed});
  return found != methods.end() && found->second ? &*found->second : nullptr;
}

const Rule& ReflectionRule() { return kReflectionRule; }

std::string RoleWord(v1::Token::Role role) {
  const std::string& name = v1::Token::Role_Name(role);
  return absl::AsciiStrToLower(name.substr(name.find('_') + 1));
}

}  // namespace akin
