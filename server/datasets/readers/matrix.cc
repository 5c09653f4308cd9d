#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "proto/status/macros.h"
#include "server/datasets/readers/formats.h"

namespace akin {
namespace {

// A position is a row's number. A chunk covers the bytes that its rows would have in row-major order.
class MatrixSource final : public RecordSource {
 public:
  MatrixSource(const Input& input, const MatrixLayout& layout)
      : RecordSource(input), layout_(layout), row_bytes_(std::int64_t{layout.width} * SizeOf(layout.scalar)) {
    Outline& outline = mutable_outline();
    outline.columns = {TypedColumn(kMatrixColumn, v1::COLUMN_TYPE_NUMBER, layout.width)};
    outline.columns[0].set_note(fmt::format("A matrix of {} columns.", layout.width));
    outline.named = false;
    outline.typed = true;
    outline.records = {layout.offset, layout.offset + (layout.rows * row_bytes_)};
    outline.matrix = layout;
  }

  std::int64_t ChunkEnd(std::int64_t begin, std::int64_t target) const override {
    return begin + ((((target - begin) / row_bytes_) + 1) * row_bytes_);
  }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    const RowIndex first = (chunk.begin - layout_.offset) / row_bytes_;
    const RowIndex rows = (chunk.end - chunk.begin) / row_bytes_;
    // Parts that stay in the cache as doubles.
    const RowIndex part_rows = std::max(8192 / layout_.width, layout_.column_major ? 16 : 1);
    Matrix values;
    for (RowIndex done = 0; done < rows; done += part_rows) {
      ReadValues({first + done, std::min(part_rows, rows - done)}, values);
      for (RowIndex row = 0; row < values.rows(); ++row) {
        const std::span<const double> cell(values.row(row).data(), layout_.width);
        RETURN_IF_ERROR(
            visit(std::array{layout_.width == 1 ? Field::Number(cell[0]) : Field::Vector(cell)}, first + done + row));
      }
    }
    return absl::OkStatus();
  }

  std::string Place(std::int64_t position) const override { return fmt::format("{} row {}", input().name, position); }

 private:
  void ReadValues(RowRange rows, Matrix& values) const {
    values.resize(rows.count, layout_.width);
    if (!layout_.column_major) return Widen(rows.first * layout_.width, values.size(), values.data());
    Eigen::VectorXd column(rows.count);
    for (int i = 0; i < layout_.width; ++i) {
      Widen((i * layout_.rows) + rows.first, rows.count, column.data());
      values.col(i) = column;
    }
  }

  void Widen(std::int64_t first, std::int64_t count, double* out) const {
    const int size = SizeOf(layout_.scalar);
    const std::string_view bytes = input().bytes.substr(layout_.offset + (first * size), count * size);
    std::string swapped(layout_.swapped ? bytes : "");
    for (auto scalar = swapped.begin(); scalar != swapped.end(); scalar += size) std::reverse(scalar, scalar + size);
    WidenScalars(layout_.scalar, layout_.swapped ? swapped.data() : bytes.data(), count, out);
  }

  MatrixLayout layout_;
  std::int64_t row_bytes_;
};

}  // namespace

OpenedSource OpenMatrix(const Input& input, const MatrixLayout& layout) {
  if (layout.rows == 0) return NoRowsError(input);
  return std::make_unique<MatrixSource>(input, layout);
}

}  // namespace akin
