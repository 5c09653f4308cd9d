#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/formats.h"

namespace akin {
namespace {

absl::Status BadNpy(const Input& input, std::string_view problem) {
  return absl::InvalidArgumentError(fmt::format("{} {}", input.name, problem));
}

// What follows `key` in the header, which is a Python dictionary.
std::string_view ValueAfter(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : Trimmed(header.substr(colon + 1));
}

absl::Status ReadDtype(const Input& input, std::string_view header, MatrixLayout& layout) {
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, Scalar>>({{"f8", Scalar::kFloat64},
                                                                              {"f4", Scalar::kFloat32},
                                                                              {"f2", Scalar::kFloat16},
                                                                              {"i1", Scalar::kInt8},
                                                                              {"i2", Scalar::kInt16},
                                                                              {"i4", Scalar::kInt32},
                                                                              {"i8", Scalar::kInt64},
                                                                              {"u1", Scalar::kUint8},
                                                                              {"u2", Scalar::kUint16},
                                                                              {"u4", Scalar::kUint32},
                                                                              {"u8", Scalar::kUint64},
                                                                              {"b1", Scalar::kUint8}});
  const std::string_view quoted = ValueAfter(header, "descr");
  for (const auto& [name, scalar] : kTypes) {
    if (quoted.size() < 5 || quoted.substr(2, 2) != name || quoted[4] != quoted[0]) continue;
    layout.scalar = scalar;
    layout.swapped = quoted[1] == (std::endian::native == std::endian::little ? '>' : '<');
    return absl::OkStatus();
  }
  return BadNpy(input, fmt::format("has the dtype {}. Save floats, integers or booleans, as with astype(\"float32\").",
                                   Printable(quoted.substr(0, quoted.find(',')), 40)));
}

// Dimensions past the first, such as a picture's height and width, make up one row.
absl::Status ReadShape(const Input& input, std::string_view header, MatrixLayout& layout) {
  std::string_view shape = ValueAfter(header, "shape");
  int dimensions = 0;
  std::int64_t width = 1;
  for (bool more = TakePrefix(shape, "("); more && !(shape = Trimmed(shape)).starts_with(')'); ++dimensions) {
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(shape.begin(), shape.end(), size);
    if (error != std::errc() || size < 0) return BadNpy(input, "has a damaged shape.");
    if (dimensions == 0) layout.rows = size;
    if (dimensions > 0) width *= std::min<std::int64_t>(size, kMaxWidth + 1);
    if (width > kMaxWidth) {
      return absl::OutOfRangeError(fmt::format("{} has more than the limit of {} columns.", input.name, kMaxWidth));
    }
    shape = {end, shape.end()};
    TakePrefix(shape, "L");
    more = TakePrefix(shape, ",");
  }
  if (dimensions == 0) return NoRowsError(input);
  if (width == 0) return BadNpy(input, "has no columns.");
  layout.width = static_cast<int>(width);
  layout.column_major = ValueAfter(header, "fortran_order").starts_with("True") && width > 1;
  if (layout.column_major && dimensions > 2) {
    return BadNpy(input, "has more than two dimensions, in Fortran order. Save it with reshape(len(array), -1).");
  }
  return absl::OkStatus();
}

}  // namespace

OpenedSource OpenNpy(const Input& input) {
  std::string_view bytes = input.bytes;
  if (!TakePrefix(bytes, kNpyMagic) || bytes.size() < 6 || bytes[0] < 1 || bytes[0] > 3) {
    return BadNpy(input, "is not a NumPy array. Save it with numpy.save, or pass its --format.");
  }
  const size_t length_bytes = bytes[0] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = 0; i < length_bytes; ++i) length |= size_t{static_cast<std::uint8_t>(bytes[2 + i])} << (8 * i);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) return BadNpy(input, "is cut short in its header.");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);

  MatrixLayout layout{.offset = bytes.data() - input.bytes.data()};
  RETURN_IF_ERROR(ReadDtype(input, header, layout));
  RETURN_IF_ERROR(ReadShape(input, header, layout));
  const std::int64_t row_bytes = std::int64_t{layout.width} * SizeOf(layout.scalar);
  if (const RowIndex held = std::ssize(bytes) / row_bytes; held < layout.rows) {
    return BadNpy(input, fmt::format("is cut short: it holds {} of its {} rows. Copy it again.", held, layout.rows));
  }
  if (std::ssize(bytes) > layout.rows * row_bytes) {
    return BadNpy(input, "goes on after its array. Save one array in a file.");
  }
  return OpenMatrix(input, layout);
}

}  // namespace akin
