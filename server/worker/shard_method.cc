#include "server/worker/shard_method.h"

#include <chrono>
#include <utility>

#include "server/engine/core/shard.h"
#include "server/jobs/method_options.h"
#include "server/jobs/runner.h"

namespace akin {
namespace {

// Makes those of the result's passes that read every row, so that the first rank need only fetch samples.
absl::StatusOr<ShardFindings> MeasureOnShard(Findings findings, const Featurized& data, Run& run) {
  const auto started = std::chrono::steady_clock::now();
  RETURN_IF_ERROR(run.Checkpoint("describing the clusters", 0, 1));
  const Labels& labels = findings.clustering.assignments.labels;
  const int clusters = findings.clustering.clusters;
  ASSIGN_OR_RETURN(findings.compactness, MeasureCompactness(*data.points, labels, clusters, run));
  findings.number_sums =
      SumNumbers(*data.table, TellingColumns(*data.table), labels, clusters, Shard::Of(*data.points), run);
  RETURN_IF_ERROR(run.Check());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
  return ShardFindings{std::move(findings), elapsed.count()};
}

}  // namespace

Lockstep::~Lockstep() {
  if (!left_) world_.AllGather(std::nullopt);
}

std::vector<std::string> Lockstep::AllGather(std::string_view bytes) {
  // A stopped run may have skipped rows, so its bytes are void.
  auto all = world_.AllGather(run_.stopped() ? std::nullopt : std::optional(bytes));
  left_ = !all.has_value();
  if (left_) throw RanksStopped();
  return *std::move(all);
}

RowRange ShardOfRank(const v1::Lease& lease, int rank) {
  return {lease.shard_bounds(rank), lease.shard_bounds(rank + 1) - lease.shard_bounds(rank)};
}

absl::StatusOr<ShardFindings> FindOnShard(Ranks& ranks, const v1::Lease& lease, LeasedInputs& inputs,
                                          const std::shared_ptr<const StoredTable>& rows,
                                          const std::shared_ptr<const Features>& features, Run& run) {
  const v1::Job& job = lease.job();
  ASSIGN_OR_RETURN(const Method* method, FindMethod(job.method()));
  ASSIGN_OR_RETURN(const auto options, ParseMethodOptions(*method, job));
  ASSIGN_OR_RETURN(Featurized data, Refeaturize(rows, job.features(), features, run));
  const Shard shard(ranks, ShardOfRank(lease, ranks.rank()), lease.dataset().row_count());
  data.points = std::make_shared<ShardPoints>(std::move(data.points), shard);
  const std::vector<double> weights = ReadWeights(*data.table);
  try {
    ASSIGN_OR_RETURN(
        Findings findings,
        method->find({data, job.clusters(), job.seed(), weights, inputs, inputs.campaign_answers()}, *options, run));
    return MeasureOnShard(std::move(findings), data, run);
  } catch (const RanksStopped& stopped) {
    RETURN_IF_ERROR(run.Check());
    return absl::AbortedError(stopped.what());
  }
}

}  // namespace akin
