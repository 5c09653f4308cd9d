#include "server/datasets/columns/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "server/datasets/columns/numbers.h"

namespace akin {

void Cells::ReadNumbers(RowRange range, double* out) const {
  const std::int64_t count = range.count * placement_->width;
  const std::int64_t start = placement_->values + (range.first * placement_->width * SizeOf(placement_->scalar));
  WidenScalars(placement_->scalar, segment_ + start, count, out);
  if (placement_->decimals == 0) return;
  const double scale = kPowersOfTen[placement_->decimals];
  for (std::int64_t i = 0; i < count; ++i) out[i] /= scale;
}

const float* Cells::Floats(RowIndex row) const {
  if (placement_->scalar != Scalar::kFloat32 || placement_->sparse != 0) return nullptr;
  return reinterpret_cast<const float*>(segment_ + placement_->values) + (row * placement_->width);
}

SparseView Cells::Sparse() const {
  const auto* starts = reinterpret_cast<const std::int64_t*>(segment_ + placement_->values);
  const auto entries = static_cast<size_t>(starts[rows_]);
  const auto* columns = reinterpret_cast<const std::int32_t*>(starts + rows_ + 1);
  const auto* values = reinterpret_cast<const float*>(columns + entries);
  return {{starts, static_cast<size_t>(rows_ + 1)}, {columns, entries}, {values, entries}};
}

std::string_view Cells::Text(RowIndex row) const {
  if (placement_->texts == Placement::kAbsent) return {};
  const auto* ends = reinterpret_cast<const std::uint32_t*>(segment_ + placement_->texts);
  const std::uint32_t start = row == 0 ? 0 : ends[row - 1];
  return {reinterpret_cast<const char*>(ends + rows_) + start, ends[row] - start};
}

bool Cells::AppendOriginal(RowIndex row, size_t max_bytes, std::string& out) const {
  const Spelling spelling = placement_->spellings == Placement::kAbsent
                                ? placement_->spelling
                                : static_cast<Spelling>(segment_[placement_->spellings + row]);
  if (spelling >= kVerbatim) {
    const std::string_view text = Text(row);
    out += text.substr(0, std::min(text.size(), max_bytes) + 1);
    return spelling == kVerbatim;
  }
  if (placement_->sparse != 0 || placement_->width > 1) return AppendVector(row, max_bytes, out);
  double value = 0;
  ReadNumbers({row, 1}, &value);
  if (std::isnan(value)) return false;
  if (placement_->scalar == Scalar::kFloat32) {
    fmt::format_to(std::back_inserter(out), "{}", static_cast<float>(value));
  } else {
    AppendSpelled(value, spelling, out);
  }
  return true;
}

bool Cells::AppendVector(RowIndex row, size_t max_bytes, std::string& out) const {
  if (placement_->sparse == 0) {
    std::vector<double> values(placement_->width);
    ReadNumbers({row, 1}, values.data());
    AppendVectorText(values, placement_->scalar == Scalar::kFloat32, max_bytes, out);
    return true;
  }
  const SparseView sparse = Sparse();
  const size_t start = out.size();
  for (std::int64_t i = sparse.starts[row]; i < sparse.starts[row + 1] && out.size() - start <= max_bytes; ++i) {
    fmt::format_to(std::back_inserter(out), "{}{}:{}", out.size() > start ? " " : "", sparse.columns[i],
                   sparse.values[i]);
  }
  return true;
}

}  // namespace akin
