#include "server/jobs/runner.h"

#include <fmt/core.h>

#include <chrono>
#include <new>

#include "server/engine/core/parallel.h"
#include "server/jobs/method_options.h"

namespace akin {
namespace {

// Only a method that can continue from a result has this option.
std::string UpdatedResult(const v1::Job& job) {
  const auto found = job.options().find("update");
  return found == job.options().end() ? "" : found->second;
}

}  // namespace

std::vector<double> ReadWeights(const StoredTable& table) {
  if (!table.weight_column()) return {};
  std::vector<double> weights(table.rows());
  Eigen::Map<Matrix> column(weights.data(), table.rows(), 1);
  table.ReadNumbers(*table.weight_column(), {0, table.rows()}, column);
  return weights;
}

absl::StatusOr<std::shared_ptr<const StoredResult>> JobRunner::OpenEarlier(const v1::Job& job,
                                                                           const StoredTable& table) const {
  if (UpdatedResult(job).empty()) return nullptr;
  ASSIGN_OR_RETURN(std::shared_ptr<const StoredResult> earlier, open_result_(UpdatedResult(job)));
  const v1::Result& summary = earlier->summary();
  if (summary.method() != job.method()) {
    return absl::FailedPreconditionError(fmt::format("{} was made by {}, so {} cannot update it. Run without --update.",
                                                     summary.name(), summary.method(), job.method()));
  }
  if (summary.dataset() != table.dataset().name()) {
    return absl::InvalidArgumentError(fmt::format("{} clusters {}. Append the new rows to that dataset, and name it.",
                                                  summary.name(), summary.dataset()));
  }
  if (summary.row_count() >= table.rows()) {
    return absl::FailedPreconditionError(
        fmt::format("{} has no rows that {} has not seen. Append some first.", summary.dataset(), summary.name()));
  }
  if (job.features().ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("An update keeps its result's features. Drop the feature options.");
  }
  return earlier;
}

absl::StatusOr<Featurized> JobRunner::MakeFeatures(const v1::Job& job, const v1::FeatureOptions& options,
                                                   const std::shared_ptr<const StoredTable>& table,
                                                   const StoredResult* earlier, Run& run) const {
  if (earlier != nullptr) {
    RETURN_IF_ERROR(earlier->predictor().status());
    return Refeaturize(table, earlier->details().feature_options(), earlier->predictor()->features, run);
  }
  return Featurize(datasets_, table, options, job.seed(), run, open_result_);
}

absl::StatusOr<v1::Job> JobRunner::Check(const v1::Job& requested) const {
  constexpr size_t kMaxJobBytes = 1 << 20;
  if (requested.ByteSizeLong() > kMaxJobBytes) return absl::InvalidArgumentError("A job's options may take 1 MiB.");
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(requested.dataset(), requested.dataset_revision()));
  ASSIGN_OR_RETURN(const Method* method,
                   FindMethod(requested.method().empty() ? Methods()[0].name : requested.method()));
  RETURN_IF_ERROR(ParseMethodOptions(*method, requested).status());
  if (requested.clusters() == 0 && !method->traits.chooses_clusters && UpdatedResult(requested).empty()) {
    return absl::InvalidArgumentError(
        fmt::format("The method {} needs a number of clusters. Pass -k K.", method->name));
  }
  if (table->weight_column() && !method->traits.takes_weights) {
    return absl::InvalidArgumentError(
        fmt::format("The method {} cannot weigh rows. Choose another, or upload without --weight.", method->name));
  }
  if (requested.threads() < 0) return absl::InvalidArgumentError("--threads cannot be negative.");
  RETURN_IF_ERROR(CheckClusterable(datasets_, *table, requested.features(), requested.clusters()));

  v1::Job job;
  job.set_dataset(table->dataset().name());
  job.set_dataset_revision(table->dataset().revision());
  job.set_method(std::string(method->name));
  job.set_clusters(requested.clusters());
  *job.mutable_options() = requested.options();
  *job.mutable_features() = requested.features();
  job.set_seed(requested.seed());
  job.set_threads(requested.threads());
  RETURN_IF_ERROR(OpenEarlier(job, *table).status());
  if (!job.features().codes_of().empty()) {
    ASSIGN_OR_RETURN(const auto source, open_result_(job.features().codes_of()));
    RETURN_IF_ERROR(source->coding_predictor().status());
  }
  return job;
}

absl::StatusOr<JobOutcome> JobRunner::Execute(const v1::Job& job, Run& run, const Checkpoints& checkpoints) const {
  ASSIGN_OR_RETURN(const Method* method, FindMethod(job.method()));
  return Execute(job, *method, run, checkpoints);
}

absl::StatusOr<JobOutcome> JobRunner::Execute(const v1::Job& job, const Method& method, Run& run,
                                              const Checkpoints& checkpoints) const {
  absl::StatusOr<JobOutcome> outcome;
  try {
    WithThreads(job.threads(), [&] { outcome = Compute(job, method, run, checkpoints); });
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("The job needs more memory than the server has.");
  } catch (const std::exception& error) {
    return absl::InternalError(fmt::format("The method failed: {}", error.what()));
  }
  return outcome;
}

absl::StatusOr<JobOutcome> JobRunner::Compute(const v1::Job& job, const Method& method, Run& run,
                                              const Checkpoints& checkpoints) const {
  ASSIGN_OR_RETURN(const auto options, ParseMethodOptions(method, job));
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(job.dataset(), job.dataset_revision()));
  ASSIGN_OR_RETURN(const auto earlier, OpenEarlier(job, *table));

  const auto started = std::chrono::steady_clock::now();
  RETURN_IF_ERROR(run.Checkpoint("preparing features", 0, 1));
  v1::FeatureOptions features = job.features();
  const auto choose_features = method.traits.choose_features;
  const std::optional<std::string> feature_note =
      choose_features != nullptr && earlier == nullptr ? choose_features(*table, features) : std::nullopt;
  ASSIGN_OR_RETURN(const Featurized data, MakeFeatures(job, features, table, earlier.get(), run));
  const std::vector<double> weights = ReadWeights(*table);
  ASSIGN_OR_RETURN(Findings findings, method.find({data, job.clusters(), job.seed(), weights, datasets_,
                                                   campaign_answers_, earlier.get(), checkpoints},
                                                  *options, run));
  JobOutcome outcome;
  outcome.compute_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();

  if (feature_note) findings.report.add_notes(*feature_note);
  findings.report.set_source(job.name());
  findings.report.set_method(job.method());
  ASSIGN_OR_RETURN(outcome.draft, ResultDraft::Make(files_, data, findings, run));
  return outcome;
}

}  // namespace akin
