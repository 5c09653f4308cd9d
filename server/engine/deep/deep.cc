#include "server/engine/deep/deep.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/deep/new_kinds.h"
#include "server/engine/deep/trainer.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/search.h"

namespace akin {
namespace {

// Far beyond the distance of 1 at which locality and memberships tell near from far.
constexpr float kCodeRadius = 8;

int Components(int columns, bool sparse, const DeepOptions& options) {
  if (options.components) return *options.components;
  if (columns <= 64) return 0;
  return options.cosine || sparse ? 100 : 50;
}

std::vector<int> EncoderSizes(int inputs, const DeepOptions& options) {
  std::vector<int> sizes = options.layers.empty() ? std::vector{128, 128, 128} : options.layers;
  sizes.insert(sizes.begin(), inputs);
  sizes.push_back(options.code_size.value_or(std::clamp(2 * options.clusters, 16, 128)));
  return sizes;
}

RowIndex BatchSize(const DeepOptions& options, RowIndex rows) {
  return std::min(rows, options.batch_size ? *options.batch_size : std::clamp<RowIndex>(rows / 16, 32, 256));
}

// What a network learns follows from its steps more than from its epochs.
int DefaultEpochs(const TrainingSet& set, RowIndex batch_size) {
  constexpr RowIndex kSteps = 2000;
  return static_cast<int>(std::clamp<RowIndex>(kSteps * batch_size / set.nodes(), 20, 100));
}

absl::StatusOr<TrainingSet> DrawTrainingSet(const Points& points, std::span<const RowIndex> rows, const InputMap& map,
                                            const DeepOptions& options, Run& run) {
  return TrainingSet::Draw(points, rows, map,
                           {.neighbors = options.neighbors, .cosine = options.cosine, .seed = options.seed},
                           options.validation, run);
}

TrainerOptions TrainerOptionsOf(const DeepOptions& options, const TrainingSet& set, std::span<const int> sizes) {
  // Adam moves each weight by about the rate, so a unit moves in proportion to its inputs.
  const double usual_rate = std::min(0.01, 1.28 / std::ranges::max(sizes.subspan(1, sizes.size() - 2)));
  return {.weights = options.weights,
          .batch_size = BatchSize(options, set.nodes()),
          .learning_rate = options.learning_rate.value_or(usual_rate),
          .patience = options.patience,
          .seed = options.seed,
          .checkpoints = options.checkpoints,
          .checkpoint_seconds = options.checkpoint_seconds};
}

// The state of the last checkpoint, unless another version of Akin gave it another shape.
TrainingState ResumeOrStart(const Checkpoints& checkpoints, Autoencoder start) {
  if (const std::optional<Parameters> saved = checkpoints.load()) {
    TrainingState state = TrainingState::Load(*saved);
    const auto shape = [](const FloatMatrix& layer) { return std::pair(layer.rows(), layer.cols()); };
    if (std::ranges::equal(state.network.layers, start.layers, {}, shape, shape)) return state;
  }
  return TrainingState::Start(std::move(start));
}

// Nodes are distinct, so only a network that has collapsed gives k-means too few codes.
absl::Status AsCollapse(const absl::Status& status) {
  if (!absl::IsInvalidArgument(status)) return status;
  return absl::OutOfRangeError(
      "Training collapsed: the rows have fewer distinct codes than k. Lower the option learning_rate, or widen "
      "layers.");
}

// Locality draws the graph's pieces out and spreads them evenly, so k-means on the codes might cut one, and cannot tell
// which belong together. So k sizable pieces are the clusters, and with more than k the inputs decide. Otherwise empty.
absl::StatusOr<Labels> ClustersOfPieces(const TrainingSet& set, const std::vector<Nodes>& pieces,
                                        const KMeansSearchOptions& search, Run& run) {
  if (std::ssize(pieces) > search.clusters) {
    ASSIGN_OR_RETURN(CenterClustering joined, KMeansSearch(DensePoints<float>(set.inputs), search, run));
    return std::move(joined.assignments.labels);
  }
  const auto sizable = [&](const Nodes& piece) { return 10 * std::ssize(piece) * search.clusters >= set.nodes(); };
  if (search.clusters == 1 || std::ranges::count_if(pieces, sizable) < search.clusters) return Labels();
  Labels labels(set.nodes());
  for (int cluster = 0; cluster < search.clusters; ++cluster) {
    for (const RowIndex node : pieces[cluster]) labels[node] = cluster;
  }
  return labels;
}

absl::StatusOr<DeepClustering> Conclude(const Points& points, InputMap map, TrainingState state,
                                        const LossWeights& weights, Run& run) {
  RETURN_IF_ERROR(run.Checkpoint("Placing rows", 0, 1));
  DeepClustering found;
  found.clusters = static_cast<int>(state.centers.rows());
  found.objective = state.history.empty() ? 0 : state.history.back().trained.total;
  found.iterations = static_cast<int>(state.history.size());
  found.epochs = std::move(state.history);
  found.model =
      std::make_shared<DeepModel>(std::move(map), std::move(state.network), std::move(state.centers), weights);
  ASSIGN_OR_RETURN(found.assignments, found.model->Place(points, run));
  return found;
}

struct UpdateSample {
  std::vector<RowIndex> rows;
  double share_of_new = 1;
};

UpdateSample DrawUpdateSample(RowIndex rows, RowIndex old_rows, const DeepOptions& options) {
  const RowIndex new_rows = rows - old_rows;
  RowIndex replayed = std::min(old_rows, options.replay_rows.value_or(std::max<RowIndex>(3 * new_rows, 5000)));
  const RowIndex taken = std::min(new_rows, std::max(options.max_rows / 2, options.max_rows - replayed));
  replayed = std::min(replayed, options.max_rows - taken);
  Random random(options.seed);
  UpdateSample sample{random.Sample(old_rows, replayed), static_cast<double>(taken) / static_cast<double>(new_rows)};
  for (const RowIndex row : random.Sample(new_rows, taken)) sample.rows.push_back(old_rows + row);
  return sample;
}

// Pins old nodes to their clusters and new kinds to new ones. Returns the number of clusters in all.
absl::StatusOr<int> PinNodes(const TrainingSet& set, const DeepModel& earlier,
                             std::span<const std::int32_t> earlier_labels, const DeepOptions& options,
                             double share_of_new, Labels& pinned, Run& run) {
  const int old_clusters = earlier.membership_count();
  const RowIndex old_rows = std::ssize(earlier_labels);
  const RowIndex old_nodes = std::ranges::lower_bound(set.rows, old_rows) - set.rows.begin();
  const Neighbors nearest = NearestAmong(earlier.network().Encode(set.inputs), earlier.centers(), 1);
  const Labels placed(nearest.rows.data(), nearest.rows.data() + set.nodes());
  const RowIndex fewest_rows = options.min_cluster_rows.value_or(std::max<RowIndex>(15, old_rows / old_clusters / 20));
  const NewKindsOptions wanted{
      .old_clusters = old_clusters,
      .wanted = options.clusters == 0 ? -1 : options.clusters - old_clusters,
      .most = kMostDeepClusters - old_clusters,
      .fewest_nodes = std::max<RowIndex>(2, std::llround(static_cast<double>(fewest_rows) * share_of_new)),
      .seed = options.seed};
  Run quiet = run.Quiet();
  ASSIGN_OR_RETURN(const auto kinds, FindNewKinds(set, old_nodes, placed, wanted, quiet));

  pinned.assign(set.nodes(), kNoCluster);
  for (RowIndex node = 0; node < old_nodes; ++node) pinned[node] = earlier_labels[set.rows[node]];
  int clusters = old_clusters;
  for (const std::vector<RowIndex>& kind : kinds) {
    for (const RowIndex node : kind) pinned[node] = clusters;
    ++clusters;
  }
  return clusters;
}

}  // namespace

std::vector<int> PlanEncoder(int columns, bool sparse, const DeepOptions& options) {
  const int components = Components(columns, sparse, options);
  return EncoderSizes(components > 0 ? std::min(components, columns) : columns, options);
}

absl::StatusOr<DeepClustering> Deep(const Points& points, const DeepOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckDeepOptions(options, /*update=*/false));
  RETURN_IF_ERROR(
      CheckNetworkSize(PlanEncoder(points.columns(), points.sparse(), options), BatchSize(options, points.rows())));
  const int components = Components(points.columns(), points.sparse(), options);
  const std::vector<RowIndex> rows = Random(options.seed).Sample(points.rows(), options.max_rows);
  ASSIGN_OR_RETURN(InputMap map, InputMap::Fit(points, rows, components, options.seed, run));
  ASSIGN_OR_RETURN(const TrainingSet set, DrawTrainingSet(points, rows, map, options, run));
  if (options.clusters > set.nodes()) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but deep learns from only {} distinct rows. Choose a smaller k, or raise max_rows.",
                    options.clusters, set.nodes()));
  }

  const std::vector<int> sizes = EncoderSizes(map.input_columns(), options);
  const int groups = std::min(options.clusters, sizes.back());
  TrainingState state =
      ResumeOrStart(options.checkpoints, Autoencoder::Start(sizes, groups, kCodeRadius, Random(options.seed)));
  const auto resumed = static_cast<int>(state.history.size());
  TrainerOptions training = TrainerOptionsOf(options, set, sizes);
  const int usual_epochs = DefaultEpochs(set, training.batch_size);
  Run quiet = run.Quiet();
  const KMeansSearchOptions search{.clusters = options.clusters, .seed = options.seed, .weights = set.copies};
  Nodes all(set.nodes());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Nodes> pieces = options.weights.locality > 0 ? LinkedPieces(set.links, all) : std::vector<Nodes>();
  ASSIGN_OR_RETURN(training.pinned, ClustersOfPieces(set, pieces, search, quiet));
  Trainer trainer(set, training, state, run);
  const auto codes = [&] { return DensePoints<float>(state.network.Encode(set.inputs)); };
  if (state.centers.size() == 0) {
    RETURN_IF_ERROR(trainer.FinishStage(options.epochs.value_or(usual_epochs)));
    const absl::StatusOr<CenterClustering> start = KMeansSearch(codes(), search, quiet);
    RETURN_IF_ERROR(AsCollapse(start.status()));
    state.centers = start->centers.cast<float>();
    trainer.MoveCenters();
  }
  RETURN_IF_ERROR(trainer.FinishStage(options.clustering_epochs.value_or(usual_epochs / 3)));
  // A center that has lost all its rows gets some back.
  const auto last = LabelRows(codes(), set.copies, state.centers.cast<double>(), quiet);
  RETURN_IF_ERROR(AsCollapse(last.status()));
  state.centers = last->centers.cast<float>();

  ASSIGN_OR_RETURN(DeepClustering found, Conclude(points, std::move(map), std::move(state), options.weights, run));
  found.resumed_epochs = resumed;
  found.learned_rows = std::ssize(rows);
  found.pieces = training.pinned.empty() ? 0 : static_cast<int>(pieces.size());
  return found;
}

absl::StatusOr<DeepClustering> UpdateDeep(const Points& points, const DeepModel& earlier,
                                          std::span<const std::int32_t> earlier_labels, const DeepOptions& options,
                                          Run& run) {
  RETURN_IF_ERROR(CheckDeepOptions(options, /*update=*/true));
  if (options.clusters != 0 && options.clusters < earlier.membership_count()) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but an update keeps all {} clusters. Raise k, or leave it out.", options.clusters,
                    earlier.membership_count()));
  }
  if (points.rows() <= std::ssize(earlier_labels)) return absl::InvalidArgumentError("An update needs new rows.");
  std::vector<int> sizes = {earlier.inputs().input_columns()};
  for (const FloatMatrix& layer : earlier.network().encoder()) sizes.push_back(static_cast<int>(layer.cols()));
  RETURN_IF_ERROR(CheckNetworkSize(sizes, BatchSize(options, points.rows())));
  const UpdateSample sample = DrawUpdateSample(points.rows(), std::ssize(earlier_labels), options);
  ASSIGN_OR_RETURN(const TrainingSet set, DrawTrainingSet(points, sample.rows, earlier.inputs(), options, run));
  TrainerOptions training = TrainerOptionsOf(options, set, sizes);
  ASSIGN_OR_RETURN(const int clusters,
                   PinNodes(set, earlier, earlier_labels, options, sample.share_of_new, training.pinned, run));

  TrainingState state = ResumeOrStart(options.checkpoints, earlier.network());
  if (state.centers.size() > 0 && state.centers.rows() != clusters) state = TrainingState::Start(earlier.network());
  const auto resumed = static_cast<int>(state.history.size());
  Trainer trainer(set, training, state, run);
  if (state.centers.size() == 0) {
    RETURN_IF_ERROR(trainer.FinishStage(options.epochs.value_or(0)));
    // A new center starts far from every code, so that only its pinned nodes place it.
    state.centers.setConstant(clusters, earlier.code_size(), 10 * earlier.network().radius);
    state.centers.topRows(earlier.membership_count()) = earlier.centers();
    trainer.MoveCenters();
  }
  RETURN_IF_ERROR(trainer.FinishStage(options.clustering_epochs.value_or(DefaultEpochs(set, training.batch_size) / 4)));

  ASSIGN_OR_RETURN(DeepClustering found, Conclude(points, earlier.inputs(), std::move(state), options.weights, run));
  found.resumed_epochs = resumed;
  found.learned_rows = std::ssize(sample.rows);
  return found;
}

}  // namespace akin
