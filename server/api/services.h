#pragma once

#include <filesystem>
#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace akin {

class Campaigns;
class Datasets;
class Dispatcher;
class FileStore;
class Gate;
class Jobs;
class Results;
class TaskQueue;
class Tokens;

// The gRPC handlers. They translate, and decide nothing. `workers` run the logic of long-lived streams.
std::unique_ptr<grpc::Service> MakeDatasetService(Gate& gate, Datasets& datasets);
std::unique_ptr<grpc::Service> MakeJobService(Gate& gate, Jobs& jobs, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeResultService(Gate& gate, Results& results, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeCampaignService(Gate& gate, Campaigns& campaigns, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeLayoutService(Gate& gate, Datasets& datasets, Results& results,
                                                 Campaigns& campaigns);
std::unique_ptr<grpc::Service> MakeWorkerService(Gate& gate, Dispatcher& dispatcher);
std::unique_ptr<grpc::Service> MakeTokenService(Gate& gate, Tokens& tokens);
std::unique_ptr<grpc::Service> MakeBackupService(Gate& gate, const std::filesystem::path& directory,
                                                 const FileStore& files);

}  // namespace akin
