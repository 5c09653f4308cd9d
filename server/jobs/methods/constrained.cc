#include "server/jobs/methods/constrained.h"

#include <fmt/core.h>

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/constraints/constrained_kmeans.h"
#include "server/engine/questions/guided.h"
#include "server/jobs/methods/constraint_source.h"

namespace akin {
namespace {

constexpr int kMostListedBroken = 1000;

Findings WithBrokenConstraints(Clustering clustering, std::span<const PairConstraint> constraints) {
  Findings findings{.clustering = std::move(clustering)};
  v1::ConstraintReport& report = *findings.report.mutable_constraints();
  report.set_constraint_count(std::ssize(constraints));
  for (const PairConstraint& constraint : constraints) {
    if (!constraint.BrokenBy(findings.clustering.assignments.labels)) continue;
    report.set_broken_count(report.broken_count() + 1);
    if (report.broken_size() == kMostListedBroken) continue;
    v1::BrokenConstraint& broken = *report.add_broken();
    broken.set_left(constraint.left);
    broken.set_right(constraint.right);
    broken.set_same(constraint.same);
  }
  return findings;
}

template <typename Options>
ConstrainedOptions CommonOptions(const MethodInput& input, const Options& given) {
  ConstrainedOptions options{.clusters = input.clusters, .seed = input.seed};
  if (given.has_restarts()) options.restarts = given.restarts();
  if (given.has_max_iterations()) options.max_iterations = given.max_iterations();
  return options;
}

ConstrainedOptions PenaltyOptions(const MethodInput& input, const v1::PckMeansOptions& given) {
  ConstrainedOptions options = CommonOptions(input, given);
  if (given.has_penalty()) options.penalty = given.penalty();
  return options;
}

absl::StatusOr<Findings> RunConstrained(decltype(PckMeans)& method, const MethodInput& input, std::string_view source,
                                        const ConstrainedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const std::vector<Answer> answers, ReadConstraints(input, source));
  const std::vector<PairConstraint> constraints = AsConstraints(answers);
  ASSIGN_OR_RETURN(Clustering clustering, method(input.points(), constraints, options, run));
  Findings findings = WithBrokenConstraints(std::move(clustering), constraints);
  if (findings.clustering.clusters < input.clusters) {
    findings.report.add_notes(fmt::format("k is {}, but under these constraints the rows fill only {}.", input.clusters,
                                          findings.clustering.clusters));
  }
  return findings;
}

}  // namespace

absl::StatusOr<Findings> RunGuided(const MethodInput& input, const v1::GuidedOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const std::vector<Answer> answers, ReadConstraints(input, options.constraints()));
  const QuestionLoopOptions settings{
      .clusters = input.clusters, .seed = input.seed, .cosine = input.data.features->cosine()};
  ASSIGN_OR_RETURN(GuidedClustering guided, ClusterByAnswers(input.data.points, answers, settings, run));
  const bool scattered = guided.scattered;
  Findings findings = WithBrokenConstraints(std::move(guided), AsConstraints(answers));
  if (scattered)
    findings.report.add_notes("The constraints are too scattered to form neighborhoods, so guided ran pck-means.");
  return findings;
}

absl::StatusOr<Findings> RunCopKMeans(const MethodInput& input, const v1::CopKMeansOptions& options, Run& run) {
  ConstrainedOptions cop = CommonOptions(input, options);
  if (options.has_search_steps()) cop.search_steps = options.search_steps();
  return RunConstrained(CopKMeans, input, options.constraints(), cop, run);
}

absl::StatusOr<Findings> RunPckMeans(const MethodInput& input, const v1::PckMeansOptions& options, Run& run) {
  return RunConstrained(PckMeans, input, options.constraints(), PenaltyOptions(input, options), run);
}

absl::StatusOr<Findings> RunMpckMeans(const MethodInput& input, const v1::PckMeansOptions& options, Run& run) {
  return RunConstrained(MpckMeans, input, options.constraints(), PenaltyOptions(input, options), run);
}

}  // namespace akin
