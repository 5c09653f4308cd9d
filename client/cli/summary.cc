#include "client/cli/summary.h"

#include <map>
#include <span>

#include "client/cli/hubness.h"
#include "client/cli/terminal.h"
#include "proto/status/macros.h"

namespace akin::cli {
namespace {

constexpr int kMostClusters = 30;

void PrintTreatments(const v1::Result& result) {
  constexpr size_t kMostNames = 4;
  constexpr size_t kMostLines = 24;
  std::vector<std::string> treatments;
  std::map<std::string, std::vector<std::string>> columns;
  for (const v1::ColumnTreatment& entry : result.treatments()) {
    if (columns[entry.treatment()].empty()) treatments.push_back(entry.treatment());
    columns[entry.treatment()].push_back(entry.column());
  }
  Table table;
  for (const std::string& treatment : treatments) {
    const std::vector<std::string>& names = columns[treatment];
    if (names.size() > kMostNames) {
      table.push_back({fmt::format("{} and {} more", names.front(), names.size() - 1), treatment});
    } else {
      for (const std::string& name : names) table.push_back({name, treatment});
    }
  }
  if (table.size() > kMostLines) {
    table.resize(kMostLines);
    table.push_back({"…", "--json lists every column"});
  }
  Print("\nColumns");
  PrintTable(table, 2);
}

std::string DescribeRow(const v1::Row& row) {
  std::vector<std::string> cells;
  for (const v1::Cell& cell : row.cells()) {
    if (!cell.missing() && cell.type() != v1::COLUMN_TYPE_EMBEDDING) cells.push_back(OneLine(cell.text(), 120));
  }
  return OneLine(fmt::format("row {}: {}", row.index(), fmt::join(cells, ", ")), TerminalWidth() - 16);
}

absl::Status PrintClusters(Session& session, const v1::Result& result) {
  constexpr int kTypicalRows = 2;
  constexpr int kTraits = 4;
  std::vector<v1::Cluster> clusters(result.clusters().begin(), result.clusters().end());
  if (clusters.size() > kMostClusters) {
    std::ranges::stable_sort(clusters, std::greater(), &v1::Cluster::size);
    clusters.resize(kMostClusters);
  }
  for (const v1::Cluster& cluster : clusters) {
    const std::string name = cluster.display_name().empty() ? "" : " \"" + OneLine(cluster.display_name(), 60) + "\"";
    Print(fmt::format("\nCluster {}{}: {} ({:.0f}%), silhouette {:.2f}", cluster.id(), name,
                      Counted(cluster.size(), "row"), 100.0 * cluster.size() / result.row_count(),
                      cluster.silhouette()));
    std::vector<std::string> phrases;
    for (const v1::Trait& trait : cluster.traits()) {
      if (phrases.size() < kTraits) phrases.push_back(OneLine(trait.phrase(), 80));
    }
    Table table;
    if (!phrases.empty()) table.push_back({"Traits", fmt::format("{}", fmt::join(phrases, "; "))});
    const auto first = cluster.typical_rows().begin();
    ASSIGN_OR_RETURN(const std::vector<v1::Row> rows,
                     session.datasets().Rows(
                         result.dataset(),
                         std::vector<int64_t>(first, first + std::min(kTypicalRows, cluster.typical_rows_size()))));
    for (const v1::Row& row : rows) table.push_back({&row == rows.data() ? "Typical" : "", DescribeRow(row)});
    PrintTable(table, 2);
  }
  if (result.cluster_count() > std::ssize(clusters)) {
    Print(fmt::format("\nAnd {} more clusters.", result.cluster_count() - clusters.size()));
  }
  return absl::OkStatus();
}

void PrintAgreement(const v1::Agreement& agreement) {
  Print(fmt::format("\nAgreement with the labels: accuracy {:.3f}, ARI {:.3f}, NMI {:.3f}, pairwise F {:.3f}",
                    agreement.accuracy(), agreement.ari(), agreement.nmi(), agreement.by_pair().f()));
  Table table = {{"Class", "Rows", "Cluster", "Precision", "Recall", "F"}};
  for (const v1::ClassAgreement& entry : agreement.classes()) {
    if (table.size() > kMostClusters) break;
    table.push_back({entry.label(), std::to_string(entry.row_count()),
                     entry.has_cluster() ? std::to_string(entry.cluster()) : "none",
                     fmt::format("{:.3f}", entry.scores().precision()), fmt::format("{:.3f}", entry.scores().recall()),
                     fmt::format("{:.3f}", entry.scores().f())});
  }
  PrintTable(table, 2);
}

void PrintHeaviestFeatures(const v1::Result& result) {
  constexpr size_t kMostFeatures = 8;
  Table table;
  for (const v1::FeatureWeight& weight : result.heaviest_features()) {
    if (table.size() < kMostFeatures)
      table.push_back({fmt::format("{:4.1f}%", 100 * weight.share()), weight.feature()});
  }
  Print("\nFeatures that weigh most");
  PrintTable(table, 2);
}

void PrintSweep(const v1::Result& result) {
  Table table = {{"k", "Objective", "Silhouette", "Distances", "Seconds", ""}};
  for (const v1::SweepStep& step : result.sweep()) {
    table.push_back({std::to_string(step.clusters()), fmt::format("{:.7g}", step.objective()),
                     step.has_silhouette() ? fmt::format("{:.3f}", step.silhouette()) : "-",
                     fmt::format("{:.3g}", static_cast<double>(step.distance_evaluations())),
                     fmt::format("{:.3f}", step.seconds()),
                     step.clusters() == result.cluster_count() ? "← shown" : ""});
  }
  Print("\nSweep");
  PrintTable(table, 2);
}

void PrintEpochs(const v1::Result& result) {
  constexpr int kMostLines = 6;
  const int step = (result.epochs_size() + kMostLines - 1) / kMostLines;
  Table table = {{"Epoch", "Reconstruction", "Locality", "Sparsity", "Clustering", "Total", "Held out"}};
  for (int index = (result.epochs_size() - 1) % step; index < result.epochs_size(); index += step) {
    const v1::Epoch& epoch = result.epochs(index);
    table.push_back({std::to_string(index + 1)});
    for (const float loss : {epoch.reconstruction(), epoch.locality(), epoch.sparsity(), epoch.clustering(),
                             epoch.total(), epoch.held_out()}) {
      table.back().push_back(loss == 0 ? "-" : fmt::format("{:.4f}", loss));
    }
  }
  Print("\nLosses");
  PrintTable(table, 2);
}

}  // namespace

absl::Status PrintSummary(Session& session, const v1::Result& result) {
  Print(fmt::format("{} in {}, by {} on {}.", Counted(result.row_count(), "row"),
                    Counted(result.cluster_count(), "cluster"), result.method(),
                    Counted(result.dimensions(), "feature")));
  for (const std::string& note : result.notes()) PrintTable({{note}});
  if (!result.treatments().empty()) PrintTreatments(result);
  RETURN_IF_ERROR(PrintClusters(session, result));
  if (!result.heaviest_features().empty()) PrintHeaviestFeatures(result);
  if (result.has_hubness()) {
    Print("");
    PrintHubness(result.hubness());
  }
  if (!result.sweep().empty()) PrintSweep(result);
  if (!result.epochs().empty()) PrintEpochs(result);
  const v1::Metrics& metrics = result.metrics();
  Print(fmt::format("\nObjective {:.7g}, Davies-Bouldin {:.3f}, silhouette {:.3f}{}", metrics.objective(),
                    metrics.davies_bouldin(), metrics.silhouette(), metrics.silhouette_sampled() ? " (sampled)" : ""));
  if (result.has_constraints()) {
    Print(fmt::format("Breaks {} of {}", result.constraints().broken_count(),
                      Counted(result.constraints().constraint_count(), "constraint")));
  }
  if (result.has_agreement()) PrintAgreement(result.agreement());
  return absl::OkStatus();
}

std::string DescribeProgress(const v1::CampaignProgress& progress) {
  std::string text = Counted(progress.answer_count(), "answer");
  if (progress.constraint_count() == 0) return text;
  if (progress.constraint_count() > progress.answer_count())
    text += " · " + Counted(progress.constraint_count(), "constraint");
  text += fmt::format(" · {} found · about {:.0f}% of rows right · {:.0f}% moved lately",
                      Counted(progress.neighborhood_count(), "group"), 100 * progress.estimated_accuracy(),
                      100 * progress.movement());
  if (progress.open_conflict_count() > 0) text += " · " + Counted(progress.open_conflict_count(), "open conflict");
  return text;
}

}  // namespace akin::cli
