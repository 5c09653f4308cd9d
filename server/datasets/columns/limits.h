#pragma once

#include <cstdint>

namespace akin {

// Input past these is refused with OUT_OF_RANGE. docs/datasets.md lists them.
inline constexpr std::int64_t kMaxUploadBytes = std::int64_t{64} << 30;
inline constexpr int kMaxParts = 16;
inline constexpr int kMaxColumns = 1 << 16;
inline constexpr int kMaxWidth = 1 << 24;
// What one chunk of input, about 1 MiB, may grow to when its missing vectors are filled in.
inline constexpr std::int64_t kMaxBatchValues = 1 << 26;
inline constexpr std::int64_t kMaxColumnNameBytes = 1 << 10;
inline constexpr std::int64_t kMaxCellBytes = 16 << 20;
inline constexpr std::int64_t kMaxRecordBytes = 64 << 20;
inline constexpr int kMaxJsonDepth = 64;
inline constexpr int kMaxMissingSpellings = 64;
// A description has to fit in one gRPC message.
inline constexpr std::int64_t kMaxDescriptionBytes = 3900 << 10;
// Gzip may always expand to the first, and beyond it by the second.
inline constexpr std::int64_t kAlwaysDecompressedBytes = 1 << 30;
inline constexpr int kMaxCompressionRatio = 200;

}  // namespace akin
