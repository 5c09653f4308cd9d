#include "server/jobs/methods/subspace.h"

#include <fmt/format.h>

#include <vector>

#include "proto/status/macros.h"
#include "server/engine/features/moments.h"
#include "server/engine/subspace/dis_kmeans.h"
#include "server/engine/subspace/subspace.h"
#include "server/jobs/methods/feature_weights.h"

namespace akin {
namespace {

template <typename Message>
SubspaceOptions SubspaceOptionsOf(const MethodInput& input, const Message& message) {
  SubspaceOptions options{.clusters = input.clusters, .seed = input.seed, .components = message.components()};
  if (message.has_max_iterations()) options.max_rounds = message.max_iterations();
  if (message.has_restarts()) options.restarts = message.restarts();
  if constexpr (requires { message.dimensions(); }) options.dimensions = message.dimensions();
  return options;
}

LdaKMeansOptions DiscriminantOptionsOf(const MethodInput& input, const v1::DiscriminantOptions& message) {
  LdaKMeansOptions options{.subspace = SubspaceOptionsOf(input, message)};
  // A discriminant subspace deepens whatever local optimum it is given, so more starts pay here.
  if (!message.has_restarts()) options.subspace.restarts = 30;
  if (message.has_ridge()) options.ridge = message.ridge();
  return options;
}

absl::StatusOr<std::vector<double>> KernelWidthsOf(const v1::DisKMeansOptions& message) {
  using Message = v1::DisKMeansOptions;
  std::vector<double> given(message.widths().begin(), message.widths().end());
  if (given.empty()) {
    if (message.kernel() == Message::KERNEL_MIX) return given;
    return std::vector{message.kernel() == Message::KERNEL_GAUSSIAN ? 1.0 : 0.0};
  }
  if (message.kernel() == Message::KERNEL_LINEAR ||
      (message.kernel() == Message::KERNEL_GAUSSIAN && given.size() > 1)) {
    return absl::InvalidArgumentError("A linear kernel takes no width, and a Gaussian takes one. Use kernel=mix.");
  }
  return given;
}

// A feature's share is that of the variance which it alone would give the coordinates, so its units do not matter.
absl::StatusOr<Findings> SubspaceFindings(const MethodInput& input, const absl::StatusOr<SubspaceClustering>& found) {
  RETURN_IF_ERROR(found.status());
  const Eigen::VectorXd deviations = MeasureColumns(input.points()).Deviations();
  Findings findings;
  findings.clustering = static_cast<const Clustering&>(*found);
  findings.feature_weights = DescribeFeatureWeights(
      input, found->projection, (deviations.asDiagonal() * found->projection).rowwise().squaredNorm());
  for (Eigen::Index feature = 0; feature < found->mean.size(); ++feature) {
    findings.feature_weights[feature].set_mean(found->mean[feature]);
  }
  return findings;
}

}  // namespace

absl::StatusOr<Findings> RunAdr(const MethodInput& input, const v1::AdrOptions& options, Run& run) {
  return SubspaceFindings(input, Adr(input.points(), SubspaceOptionsOf(input, options), run));
}

absl::StatusOr<Findings> RunLdaKMeans(const MethodInput& input, const v1::DiscriminantOptions& options, Run& run) {
  return SubspaceFindings(input, LdaKMeans(input.points(), DiscriminantOptionsOf(input, options), run));
}

absl::StatusOr<Findings> RunDca(const MethodInput& input, const v1::DiscriminantOptions& options, Run& run) {
  return SubspaceFindings(input, Dca(input.points(), DiscriminantOptionsOf(input, options), run));
}

absl::StatusOr<Findings> RunDisKMeans(const MethodInput& input, const v1::DisKMeansOptions& options, Run& run) {
  DisKMeansOptions chosen{.subspace = SubspaceOptionsOf(input, options), .lambda = options.lambda()};
  ASSIGN_OR_RETURN(chosen.widths, KernelWidthsOf(options));
  if (options.has_landmarks()) chosen.landmarks = options.landmarks();
  ASSIGN_OR_RETURN(const DisKMeansClustering found, DisKMeans(input.points(), chosen, run));
  ASSIGN_OR_RETURN(Findings findings, SubspaceFindings(input, static_cast<const SubspaceClustering&>(found)));
  if (options.lambda() == 0) findings.report.add_notes(fmt::format("lambda was tuned to {:.3g}.", found.lambda));
  if (found.widths.size() > 1) {
    findings.report.add_notes(fmt::format("The kernels of widths {:.3g} have the shares {:.3f}.",
                                          fmt::join(found.widths, ", "), fmt::join(found.mix, ", ")));
  }
  if (found.widths != std::vector{0.0}) {
    findings.report.add_notes("The projection is the linear map that comes nearest to the kernel's.");
  }
  return findings;
}

absl::StatusOr<Findings> RunAsi(const MethodInput& input, const v1::AsiOptions& options, Run& run) {
  ASSIGN_OR_RETURN(Findings findings,
                   SubspaceFindings(input, Asi(input.points(), SubspaceOptionsOf(input, options), run)));
  if (input.clusters == 0) {
    findings.report.add_notes(fmt::format("The widest gap in the spectrum gave k = {}.", findings.clustering.clusters));
  }
  return findings;
}

absl::StatusOr<Findings> RunEmbedded(const MethodInput& input, const v1::EmbeddedOptions& options, Run& run) {
  EmbeddedOptions chosen{.subspace = SubspaceOptionsOf(input, options)};
  if (options.has_lambda()) chosen.lambda = options.lambda();
  return SubspaceFindings(input, DiscriminativeEmbedded(input.points(), chosen, run));
}

}  // namespace akin
