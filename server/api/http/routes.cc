#include "server/api/http/routes.h"

namespace akin::http {

std::span<const RouteRule> RouteRules() {
  static constexpr RouteRule kRules[] = {
      {"POST", "/v1/datasets", "DatasetService.UploadDataset", kFileBytes},
      {"POST", "/v1/{append_to=datasets/*}:append", "DatasetService.UploadDataset", kFileBytes},
      {"POST", "/v1/datasets:upload", "DatasetService.UploadDataset", kMessageLines},
      {"GET", "/v1/uploads/{request_id}", "DatasetService.GetUpload"},
      {"GET", "/v1/datasets", "DatasetService.ListDatasets"},
      {"GET", "/v1/{name=datasets/*}", "DatasetService.GetDataset"},
      {"DELETE", "/v1/{name=datasets/*}", "DatasetService.DeleteDataset"},
      {"GET", "/v1/{parent=datasets/*}/rows", "DatasetService.ListRows"},

      {"GET", "/v1/methods", "JobService.ListMethods"},
      {"POST", "/v1/jobs", "JobService.CreateJob", "job"},
      {"GET", "/v1/jobs", "JobService.ListJobs"},
      {"GET", "/v1/{name=jobs/*}", "JobService.GetJob"},
      {"DELETE", "/v1/{name=jobs/*}", "JobService.DeleteJob"},
      {"GET", "/v1/{name=jobs/*}:watch", "JobService.WatchJob"},
      {"POST", "/v1/{name=jobs/*}:cancel", "JobService.CancelJob", kWholeRequest},

      {"GET", "/v1/results", "ResultService.ListResults"},
      {"GET", "/v1/{name=results/*}", "ResultService.GetResult"},
      {"DELETE", "/v1/{name=results/*}", "ResultService.DeleteResult"},
      {"POST", "/v1/{name=results/*}:derive", "ResultService.DeriveResult", kWholeRequest},
      {"GET", "/v1/{parent=results/*}/assignments", "ResultService.ListAssignments"},
      {"GET", "/v1/{parent=results/*}/assignments:stream", "ResultService.StreamAssignments"},
      {"GET", "/v1/{parent=results/*}/clusters", "ResultService.ListClusters"},
      {"GET", "/v1/{parent=results/*}/featureWeights", "ResultService.ListFeatureWeights"},
      {"GET", "/v1/{name=results/*}/hubness", "ResultService.MeasureHubness"},
      {"GET", "/v1/{name=datasets/*}/hubness", "ResultService.MeasureHubness"},
      {"GET", "/v1/{name=results/*}:export", "ResultService.ExportResult"},
      {"POST", "/v1/{result=results/*}:predict", "ResultService.Predict", kWholeRequest},
      {"POST", "/v1/{result=results/*}:predictFile", "ResultService.PredictFile", kFileBytes},

      {"GET", "/v1/strategies", "CampaignService.ListStrategies"},
      {"POST", "/v1/campaigns", "CampaignService.CreateCampaign", "campaign"},
      {"GET", "/v1/campaigns", "CampaignService.ListCampaigns"},
      {"GET", "/v1/{name=campaigns/*}", "CampaignService.GetCampaign"},
      {"PATCH", "/v1/{campaign.name=campaigns/*}", "CampaignService.UpdateCampaign", "campaign"},
      {"DELETE", "/v1/{name=campaigns/*}", "CampaignService.DeleteCampaign"},
      {"POST", "/v1/{campaign=campaigns/*}/questions:next", "CampaignService.NextQuestions", kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/questions:release", "CampaignService.ReleaseQuestions", kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/answers", "CampaignService.SubmitAnswers", kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/answers:undo", "CampaignService.UndoAnswer", kWholeRequest},
      {"GET", "/v1/{parent=campaigns/*}/constraints", "CampaignService.ListConstraints"},
      {"POST", "/v1/{campaign=campaigns/*}/constraints/{constraint_id}:change", "CampaignService.ChangeConstraint",
       kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/constraints:import", "CampaignService.ImportConstraints", kWholeRequest},
      {"GET", "/v1/{campaign=campaigns/*}/constraints:export", "CampaignService.ExportConstraints"},
      {"GET", "/v1/{parent=campaigns/*}/conflicts", "CampaignService.ListConflicts"},
      {"GET", "/v1/{parent=campaigns/*}/neighborhoods", "CampaignService.ListNeighborhoods"},
      {"GET", "/v1/{parent=campaigns/*}/annotators", "CampaignService.ListAnnotators"},
      {"GET", "/v1/{campaign=campaigns/*}/clustering", "CampaignService.GetClustering"},
      {"POST", "/v1/{campaign=campaigns/*}:snapshot", "CampaignService.SnapshotCampaign", kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/clusters/{cluster}:name", "CampaignService.NameCluster", kWholeRequest},
      {"POST", "/v1/{campaign=campaigns/*}/clusters:merge", "CampaignService.MergeClusters", kWholeRequest},

      {"GET", "/v1/{source=datasets/*}/layout", "LayoutService.StreamLayout"},
      {"GET", "/v1/{source=results/*}/layout", "LayoutService.StreamLayout"},
      {"GET", "/v1/{source=campaigns/*}/layout", "LayoutService.StreamLayout"},

      {"POST", "/v1/tokens", "TokenService.CreateToken", "token"},
      {"GET", "/v1/tokens", "TokenService.ListTokens"},
      {"DELETE", "/v1/{name=tokens/*}", "TokenService.DeleteToken"},
      {"GET", "/v1/caller", "TokenService.GetCaller"},

      {"GET", "/v1/backup", "BackupService.StreamBackup"},
  };
  return kRules;
}

}  // namespace akin::http
