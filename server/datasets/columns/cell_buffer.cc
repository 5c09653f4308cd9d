#include "server/datasets/columns/cell_buffer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace akin {
namespace {

// Makes room for `count` aligned values at the end of `bytes`, and says where they start.
template <typename T>
T* Extend(std::string& bytes, size_t count, std::int64_t& start) {
  start = (std::ssize(bytes) + 7) & ~7;
  bytes.resize(start + (count * sizeof(T)));
  return reinterpret_cast<T*>(bytes.data() + start);
}

template <typename T>
void AppendValues(const std::vector<T>& values, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// Valid below 2^51. Unlike std::rint, it needs no call on a baseline x86-64.
double RoundToWhole(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

// The size of the largest value times `scale`, or infinity unless dividing it again gives back every value.
double LargestScaled(std::span<const double> numbers, double scale) {
  double largest = 0;
  for (const double number : numbers) {
    const double scaled = RoundToWhole(number * scale);
    if (scaled / scale != number) return std::numeric_limits<double>::infinity();
    largest = std::max(largest, std::abs(scaled));
  }
  return largest;
}

template <typename Integer>
bool PackScaled(std::span<const double> numbers, int decimals, double largest, Scalar scalar, std::string& bytes,
                Placement& placement) {
  if (largest > std::numeric_limits<Integer>::max()) return false;
  const double scale = kPowersOfTen[decimals];
  std::ranges::transform(numbers, Extend<Integer>(bytes, numbers.size(), placement.values),
                         [scale](double number) { return static_cast<Integer>(RoundToWhole(number * scale)); });
  placement.scalar = scalar;
  placement.decimals = decimals;
  return true;
}

bool FitsFloat(double number) {
  return std::isnan(number) || (std::abs(number) <= std::numeric_limits<float>::max() &&
                                static_cast<double>(static_cast<float>(number)) == number);
}

int FixedDecimals(Spelling spelling) {
  if (spelling >= kFixedWithComma) return spelling < kVerbatim ? spelling - kFixedWithComma : 0;
  return spelling >= kFixed && spelling < kScientific ? spelling - kFixed : 0;
}

void PackNumbers(std::span<const double> numbers, int decimals, std::string& bytes, Placement& placement) {
  if (placement.width == 1) {
    const double largest = LargestScaled(numbers, kPowersOfTen[decimals]);
    if (PackScaled<std::int8_t>(numbers, decimals, largest, Scalar::kInt8, bytes, placement) ||
        PackScaled<std::int16_t>(numbers, decimals, largest, Scalar::kInt16, bytes, placement) ||
        PackScaled<std::int32_t>(numbers, decimals, largest, Scalar::kInt32, bytes, placement)) {
      return;
    }
  } else if (std::ranges::all_of(numbers, FitsFloat)) {
    std::ranges::copy(numbers, Extend<float>(bytes, numbers.size(), placement.values));
    placement.scalar = Scalar::kFloat32;
    return;
  }
  std::ranges::copy(numbers, Extend<double>(bytes, numbers.size(), placement.values));
}

}  // namespace

void CellBuffer::EndRow(Spelling spelling, std::string_view text) {
  if (spelling >= kVerbatim) texts += text;
  EndRow(spelling);
}

void CellBuffer::EndRow(Spelling spelling) {
  if (const std::uint32_t last_end = text_ends.empty() ? 0 : text_ends.back(); texts.size() > last_end) {
    text_ends.resize(spellings.size(), last_end);
    text_ends.push_back(texts.size());
  }
  spellings.push_back(spelling);
}

Placement CellBuffer::Pack(int width, std::string& bytes) const {
  Placement placement{.width = width};
  if (spellings.empty()) return placement;
  int decimals = 0;
  Spelling differences = 0;
  for (const Spelling spelling : spellings) {
    decimals = std::max(decimals, FixedDecimals(spelling));
    differences |= spelling ^ spellings.front();
  }
  placement.spelling = spellings.front();
  if (differences != 0) std::ranges::copy(spellings, Extend<Spelling>(bytes, spellings.size(), placement.spellings));

  if (!numbers.empty()) PackNumbers(numbers, std::min(decimals, 15), bytes, placement);
  if (sparse.rows() > 0) {
    placement.sparse = 1;
    std::ranges::copy(sparse.starts, Extend<std::int64_t>(bytes, sparse.starts.size(), placement.values));
    AppendValues(sparse.columns, bytes);
    AppendValues(sparse.values, bytes);
  }
  if (!texts.empty()) {
    auto* const ends = Extend<std::uint32_t>(bytes, spellings.size(), placement.texts);
    std::fill(std::ranges::copy(text_ends, ends).out, ends + spellings.size(), text_ends.back());
    bytes += texts;
  }
  return placement;
}

}  // namespace akin
