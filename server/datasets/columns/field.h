#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace akin {

// A cell as a reader finds it, before its column has a type. It borrows from the reader. Empty text is missing.
struct Field {
  enum class Kind : std::uint8_t { kText, kNumber, kVector, kSparse };

  static Field Text(std::string_view text) { return {.text = text}; }
  static Field Number(double number) { return {.kind = Kind::kNumber, .number = number}; }
  static Field Vector(std::span<const double> values) { return {.kind = Kind::kVector, .values = values}; }
  // `indexes` are not negative, and come in any order.
  static Field Sparse(std::span<const std::int32_t> indexes, std::span<const double> values) {
    return {.kind = Kind::kSparse, .values = values, .indexes = indexes};
  }

  Kind kind = Kind::kText;
  std::string_view text;
  double number = 0;
  std::span<const double> values;
  std::span<const std::int32_t> indexes;
};

}  // namespace akin
