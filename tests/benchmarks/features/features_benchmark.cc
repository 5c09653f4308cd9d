// Runs one task on one thread for compare.py: features_benchmark TASK INPUT OUTPUT [NUMBER]. Prints the best of three
// CPU times. A matrix file holds two 64-bit sizes and then doubles; a text file has one text on each line.
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <string>

#include "server/engine/core/parallel.h"
#include "server/engine/features/features.h"
#include "server/engine/features/memory_table.h"
#include "server/engine/features/pca.h"
#include "server/engine/metrics/compactness.h"
#include "server/engine/metrics/description.h"
#include "server/engine/metrics/silhouette.h"

namespace akin {
namespace {

constexpr int kOnlyColumn[] = {0};

Matrix LoadMatrix(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::int64_t sizes[2] = {};
  file.read(reinterpret_cast<char*>(sizes), sizeof sizes);
  Matrix matrix(sizes[0], sizes[1]);
  file.read(reinterpret_cast<char*>(matrix.data()), matrix.size() * std::streamsize{sizeof(double)});
  return matrix;
}

void StoreMatrix(const Matrix& matrix, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  const std::int64_t sizes[] = {matrix.rows(), matrix.cols()};
  file.write(reinterpret_cast<const char*>(sizes), sizeof sizes);
  file.write(reinterpret_cast<const char*>(matrix.data()), matrix.size() * std::streamsize{sizeof(double)});
}

std::shared_ptr<MemoryTable> TextTable(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> texts;
  for (std::string line; std::getline(file, line);) texts.push_back(line);
  auto table = std::make_shared<MemoryTable>();
  table->AddStrings("text", std::move(texts), ColumnType::kText);
  return table;
}

// The file has a row, a column and a value for each entry, by ascending row.
std::shared_ptr<MemoryTable> CountTable(const std::string& path) {
  const Matrix entries = LoadMatrix(path);
  SparseRows rows;
  for (const auto& entry : entries.rowwise()) {
    rows.starts.resize(static_cast<std::size_t>(entry[0]) + 2, rows.starts.back());
    ++rows.starts.back();
    rows.columns.push_back(static_cast<std::int32_t>(entry[1]));
    rows.values.push_back(static_cast<float>(entry[2]));
  }
  auto table = std::make_shared<MemoryTable>();
  table->AddSparse("counts", std::move(rows), static_cast<int>(entries.col(1).maxCoeff()) + 1);
  return table;
}

std::shared_ptr<MemoryTable> FloatTable(const ConstRef<double>& values) {
  auto table = std::make_shared<MemoryTable>();
  table->AddFloats("x", values.cast<float>());
  return table;
}

void Time(const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::cout << best << "\n";
}

FittedFeatures TimeFit(const std::shared_ptr<const Table>& table, const FeatureOptions& options) {
  Run run;
  FittedFeatures fitted;
  Time([&] { fitted = FitFeatures(table, kOnlyColumn, options, run).value(); });
  std::cerr << fitted.features->notes()[0].treatment << "\n";
  return fitted;
}

Matrix DenseValues(const FittedFeatures& fitted) {
  Matrix scratch;
  return fitted.points->sparse() ? scratch : fitted.points->Read({0, fitted.points->rows()}, scratch);
}

// Times 1,000 transforms of the first text.
Matrix TransformOneText(const std::string& input, double /*number*/) {
  Run run;
  const auto table = TextTable(input);
  const auto features = FitFeatures(table, kOnlyColumn, {}, run).value().features;
  const auto row = std::make_shared<MemoryTable>();
  row->AddStrings("text", table->ReadStrings(0, {0, 1}), ColumnType::kText);
  Matrix scratch;
  Time([&] {
    for (int i = 0; i < 1000; ++i) features->Transform(row, run).value()->Read({0, 1}, scratch);
  });
  return {};
}

Matrix PrincipalVariances(const std::string& input, double components) {
  Run run;
  const DensePoints<float> points(LoadMatrix(input).cast<float>());
  Pca pca;
  Time([&] {
    pca = FitPca(points, {.components = static_cast<int>(components)}, run).value();
    Project(points, pca, run).value();
  });
  return pca.variances;
}

// The last column of the file holds the labels.
struct Labelled {
  explicit Labelled(const Matrix& file)
      : table(FloatTable(file.leftCols(file.cols() - 1))),
        labels(file.col(file.cols() - 1).begin(), file.col(file.cols() - 1).end()),
        clusters(std::ranges::max(labels) + 1),
        points(FitFeatures(table, kOnlyColumn, {.scale = Scale::kNone}, run).value().points) {}

  Run run;
  std::shared_ptr<const Table> table;
  Labels labels;
  int clusters;
  std::shared_ptr<const Points> points;
};

Matrix ExactSilhouette(const std::string& input, double /*number*/) {
  Labelled data(LoadMatrix(input));
  const SilhouetteOptions exact{.max_work = std::numeric_limits<double>::infinity()};
  Matrix mean(1, 1);
  Time([&] { mean << MeasureSilhouette(*data.points, data.labels, data.clusters, exact, data.run).value().mean; });
  return mean;
}

// Everything that follows a job.
Matrix Report(const std::string& input, double /*number*/) {
  Labelled data(LoadMatrix(input));
  Matrix mean(1, 1);
  Time([&] { mean << MeasureSilhouette(*data.points, data.labels, data.clusters, {}, data.run).value().mean; });
  Time([&] { MeasureCompactness(*data.points, data.labels, data.clusters, data.run).value(); });
  Time([&] { DescribeClusters(*data.table, kOnlyColumn, data.labels, data.clusters, {}, data.run).value(); });
  return mean;
}

Matrix RunTask(const std::string& task, const std::string& input, double number) {
  const int size = static_cast<int>(number);
  if (task == "tfidf") return DenseValues(TimeFit(TextTable(input), {.text_dimensions = size}));
  if (task == "embeddings") {
    return DenseValues(
        TimeFit(TextTable(input), {.text_model = TextModel::kLearnedEmbeddings, .text_dimensions = size}));
  }
  if (task == "counts") return DenseValues(TimeFit(CountTable(input), {.text_dimensions = size}));
  if (task == "scale") return DenseValues(TimeFit(FloatTable(LoadMatrix(input)), {.scale = static_cast<Scale>(size)}));
  const std::map<std::string, Matrix (*)(const std::string&, double)> others = {
      {"one-text", TransformOneText}, {"pca", PrincipalVariances}, {"silhouette", ExactSilhouette}, {"report", Report}};
  return others.at(task)(input, number);
}

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const double number = argc > 4 ? std::stod(argv[4]) : 0;
  akin::WithThreads(1, [&] { akin::StoreMatrix(akin::RunTask(argv[1], argv[2], number), argv[3]); });
}
