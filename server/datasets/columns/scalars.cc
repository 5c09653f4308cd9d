#include "server/datasets/columns/scalars.h"

#include <Eigen/Core>
#include <cstring>

#include "server/engine/core/vectorized.h"

namespace akin {
namespace {

template <typename Visit>
auto WithScalarType(Scalar scalar, const Visit& visit) {
  switch (scalar) {
    case Scalar::kFloat32:
      return visit(float{});
    case Scalar::kFloat16:
      return visit(Eigen::half{});
    case Scalar::kInt8:
      return visit(std::int8_t{});
    case Scalar::kInt16:
      return visit(std::int16_t{});
    case Scalar::kInt32:
      return visit(std::int32_t{});
    case Scalar::kInt64:
      return visit(std::int64_t{});
    case Scalar::kUint8:
      return visit(std::uint8_t{});
    case Scalar::kUint16:
      return visit(std::uint16_t{});
    case Scalar::kUint32:
      return visit(std::uint32_t{});
    case Scalar::kUint64:
      return visit(std::uint64_t{});
    case Scalar::kFloat64:
      break;
  }
  return visit(double{});
}

[[gnu::flatten]] AKIN_VECTORIZED void WidenAny(Scalar scalar, const char* bytes, std::int64_t count, double* out) {
  WithScalarType(scalar, [=](auto value) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(static_cast<void*>(&value), bytes + (i * sizeof(value)), sizeof(value));
      out[i] = static_cast<double>(value);
    }
  });
}

}  // namespace

int SizeOf(Scalar scalar) {
  return WithScalarType(scalar, [](auto value) { return static_cast<int>(sizeof(value)); });
}

void WidenScalars(Scalar scalar, const char* bytes, std::int64_t count, double* out) {
  WidenAny(scalar, bytes, count, out);
}

}  // namespace akin
