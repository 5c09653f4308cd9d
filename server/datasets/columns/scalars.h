#pragma once

#include <cstdint>

namespace akin {

// How a stored number is held, in this machine's byte order. The values are a storage format.
enum class Scalar : std::uint8_t {
  kFloat64 = 0,
  kFloat32 = 1,
  kFloat16 = 2,
  kInt8 = 3,
  kInt16 = 4,
  kInt32 = 5,
  kInt64 = 6,
  kUint8 = 7,
  kUint16 = 8,
  kUint32 = 9,
  kUint64 = 10,
};

int SizeOf(Scalar scalar);

// Converts `count` scalars, which need not be aligned, to doubles.
void WidenScalars(Scalar scalar, const char* bytes, std::int64_t count, double* out);

}  // namespace akin
