// Writes the features of one input for compare.py: features_benchmark TASK INPUT OUTPUT. A matrix file holds two 64-bit
// sizes and then doubles; a text file has one text on each line.
#include <fstream>
#include <string>

#include "server/engine/features/features.h"
#include "server/engine/features/memory_table.h"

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

Matrix FeaturesOf(const std::shared_ptr<const Table>& table, const FeatureOptions& options) {
  Run run;
  const FittedFeatures fitted = FitFeatures(table, kOnlyColumn, options, run).value();
  Matrix scratch;
  return fitted.points->Read({0, fitted.points->rows()}, scratch);
}

Matrix RunTask(const std::string& task, const std::string& input) {
  if (task == "tfidf") return FeaturesOf(TextTable(input), {});
  if (task == "embeddings") return FeaturesOf(TextTable(input), {.text_model = TextModel::kLearnedEmbeddings});
  if (task == "counts") return FeaturesOf(CountTable(input), {});
  return FeaturesOf(FloatTable(LoadMatrix(input)), {.scale = Scale::kNone});
}

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  akin::StoreMatrix(akin::RunTask(argv[1], argv[2]), argv[3]);
}
