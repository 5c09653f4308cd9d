#include "server/engine/features/pipeline.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/features/joined_points.h"
#include "server/engine/features/memory_table.h"

namespace akin {
namespace {

// The table's column for each input.
absl::StatusOr<std::vector<int>> MatchInputs(std::span<const Column> inputs, std::span<const Column> columns) {
  absl::flat_hash_map<absl::string_view, int> by_name;
  for (int column = 0; column < std::ssize(columns); ++column) by_name.emplace(columns[column].name, column);
  std::vector<int> matched;
  for (const Column& input : inputs) {
    const auto found = by_name.find(input.name);
    if (found == by_name.end()) {
      return absl::InvalidArgumentError(
          fmt::format("The rows have no column \"{}\", which the features were fitted on.", input.name));
    }
    const Column& column = columns[found->second];
    if (HoldsNumbers(column) != HoldsNumbers(input)) {
      const auto kind = [](const Column& of) { return HoldsNumbers(of) ? "numbers" : "text"; };
      return absl::InvalidArgumentError(fmt::format(
          "Column \"{}\" holds {}, but held {} when the features were fitted.", input.name, kind(column), kind(input)));
    }
    // A sparse file is only as wide as the last term that it happens to use.
    if (column.width != input.width && !(column.sparse && input.sparse)) {
      return absl::InvalidArgumentError(
          fmt::format("Column \"{}\" has {} in each row, but had {} when the features were fitted.", input.name,
                      Counted(column.width, "value"), input.width));
    }
    matched.push_back(found->second);
  }
  return matched;
}

absl::StatusOr<std::shared_ptr<const Encoder>> LoadEncoder(const Parameters& saved) {
  if (saved.kind == "numbers") return LoadNumberEncoder(saved);
  if (saved.kind == "categories") return LoadCategoryEncoder(saved);
  if (saved.kind == "text") return LoadTextEncoder(saved);
  if (saved.kind == "counts") return LoadCountEncoder(saved);
  if (saved.kind == "sparse") return LoadSparseEncoder(saved);
  return absl::DataLossError(fmt::format("The stored features have a step of an unknown kind, \"{}\".", saved.kind));
}

}  // namespace

Pipeline::Pipeline(std::vector<Column> inputs, std::vector<ColumnNote> notes, std::vector<Block> blocks,
                   std::optional<Pca> pca)
    : inputs_(std::move(inputs)), notes_(std::move(notes)), blocks_(std::move(blocks)), pca_(std::move(pca)) {
  for (Column& input : inputs_) input.complete = false;  // That was true of one table only.
}

absl::StatusOr<std::shared_ptr<const Points>> Pipeline::Transform(std::shared_ptr<const Table> table, Run& run) const {
  ASSIGN_OR_RETURN(const std::vector<int> matched, MatchInputs(inputs_, table->columns()));
  std::vector<WeightedPoints> parts;
  for (const Block& block : blocks_) {
    std::vector<int> columns;
    std::vector<int> widths;
    for (const int input : block.inputs) {
      columns.push_back(matched[input]);
      widths.push_back(inputs_[input].width);
    }
    ASSIGN_OR_RETURN(auto points, block.encoder->Encode({table, std::move(columns), std::move(widths)}, run));
    parts.push_back({std::move(points), block.weight});
  }
  return Reduce(JoinPoints(std::move(parts)), run);
}

absl::StatusOr<std::shared_ptr<const Points>> Pipeline::Reduce(std::shared_ptr<const Points> joined, Run& run) const {
  if (!pca_) return joined;
  ASSIGN_OR_RETURN(FloatMatrix projected, Project(*joined, *pca_, run));
  return std::make_shared<DensePoints<float>>(std::move(projected));
}

int Pipeline::dimensions() const {
  if (pca_) return pca_->components();
  int dimensions = 0;
  for (const Block& block : blocks_) dimensions += block.encoder->dimensions();
  return dimensions;
}

std::vector<std::string> Pipeline::Names() const {
  std::vector<std::string> names;
  if (pca_) {
    for (int i = 0; i < pca_->components(); ++i) names.push_back(fmt::format("component[{}]", i));
    return names;
  }
  for (const Block& block : blocks_) {
    std::vector<Column> inputs;
    inputs.reserve(block.inputs.size());
    for (const int input : block.inputs) inputs.push_back(inputs_[input]);
    block.encoder->AppendNames(inputs, names);
  }
  return names;
}

Parameters Pipeline::Save() const {
  Parameters saved{.kind = "features"};
  Matrix& shapes = saved.matrices["input_shapes"] = Matrix(inputs_.size(), 3);
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    saved.strings["input_names"].push_back(inputs_[i].name);
    shapes.row(i) << static_cast<int>(inputs_[i].type), inputs_[i].width, inputs_[i].sparse;
  }
  for (const ColumnNote& note : notes_) {
    saved.strings["note_columns"].push_back(note.column);
    saved.strings["note_treatments"].push_back(note.treatment);
  }
  for (const Block& block : blocks_) {
    Parameters& part = saved.parts.emplace_back(block.encoder->Save());
    part.scalars["block_weight"] = block.weight;
    part.matrices["block_inputs"] =
        Eigen::RowVectorXi::Map(block.inputs.data(), std::ssize(block.inputs)).cast<double>();
  }
  if (pca_) saved.parts.push_back(pca_->Save());
  return saved;
}

absl::StatusOr<std::shared_ptr<const Features>> LoadFeatures(const Parameters& saved) {
  if (saved.kind != "features")
    return absl::DataLossError(fmt::format("Expected stored features, not \"{}\".", saved.kind));
  std::vector<Column> inputs;
  for (const std::string& name : saved.strings.at("input_names")) {
    const Eigen::RowVectorXi shape = saved.matrices.at("input_shapes").row(std::ssize(inputs)).cast<int>();
    inputs.push_back(
        {.name = name, .type = static_cast<ColumnType>(shape[0]), .width = shape[1], .sparse = shape[2] != 0});
  }
  std::vector<ColumnNote> notes;
  for (const std::string& column : saved.strings.at("note_columns")) {
    notes.push_back({column, saved.strings.at("note_treatments")[notes.size()]});
  }
  std::vector<Pipeline::Block> blocks;
  std::optional<Pca> pca;
  for (const Parameters& part : saved.parts) {
    if (part.kind == "pca") {
      pca = Pca::Load(part);
      continue;
    }
    ASSIGN_OR_RETURN(auto encoder, LoadEncoder(part));
    const Eigen::RowVectorXi indexes = part.matrices.at("block_inputs").cast<int>();
    blocks.push_back({std::move(encoder), {indexes.begin(), indexes.end()}, part.scalars.at("block_weight")});
  }
  return std::make_shared<Pipeline>(std::move(inputs), std::move(notes), std::move(blocks), std::move(pca));
}

absl::StatusOr<Matrix> TransformMatrix(const Features& features, const Matrix& rows) {
  int width = 0;
  for (const Column& input : features.inputs()) {
    if (!HoldsNumbers(input)) {
      return absl::InvalidArgumentError(
          fmt::format("A matrix of numbers cannot stand for column \"{}\", which holds text.", input.name));
    }
    width += input.width;
  }
  if (rows.cols() != width) {
    return absl::InvalidArgumentError(
        fmt::format("The matrix has {}, but the data has {}.", Counted(rows.cols(), "column"), width));
  }
  if (rows.array().isInf().any()) return absl::InvalidArgumentError("The matrix has an infinite value.");
  auto table = std::make_shared<MemoryTable>();
  int first = 0;
  for (const Column& input : features.inputs()) {
    table->AddNumbers(input.name, rows.middleCols(first, input.width), input.type);
    first += input.width;
  }
  Run run;
  ASSIGN_OR_RETURN(const auto points, features.Transform(table, run));
  Matrix scratch;
  return Matrix(points->Read({0, rows.rows()}, scratch));
}

}  // namespace akin
