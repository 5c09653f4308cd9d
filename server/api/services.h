#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace akin {

class Campaigns;
class Datasets;
class Jobs;
class Results;
class TaskQueue;

// The gRPC handlers. They translate, and decide nothing. `workers` run the logic of long-lived streams.
std::unique_ptr<grpc::Service> MakeDatasetService(Datasets& datasets);
std::unique_ptr<grpc::Service> MakeJobService(Jobs& jobs, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeResultService(Results& results, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeCampaignService(Campaigns& campaigns, TaskQueue& workers);
std::unique_ptr<grpc::Service> MakeLayoutService(Datasets& datasets, Results& results, Campaigns& campaigns);

}  // namespace akin
