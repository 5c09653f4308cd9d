#pragma once

#include <absl/status/statusor.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

// Values as bytes, between processes of one version of Akin. Not a storage format.
//
// It takes plain values, Eigen's matrices, statuses, and strings, vectors and tuples of these. Any other struct lists
// its members: `static auto Fields(auto& self) { return std::tie(self.a, self.b); }`.
namespace akin::wire {

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;
template <typename T>
concept Dense = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;
template <typename T>
concept Sequence = requires(T sequence) { sequence.push_back(sequence[0]); };
template <typename T>
concept Outcome = std::is_same_v<T, absl::StatusOr<typename T::value_type>>;
template <typename T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <Plain T>
void PutArray(const T* values, std::size_t count, std::string& out) {
  out.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <typename T>
void Put(const T& value, std::string& out) {
  if constexpr (Dense<T>) {
    Put(value.rows(), out);
    Put(value.cols(), out);
    PutArray(value.data(), value.size(), out);
  } else if constexpr (Tuple<T>) {
    std::apply([&](const auto&... fields) { (Put(fields, out), ...); }, value);
  } else if constexpr (Plain<T>) {
    PutArray(&value, 1, out);
  } else if constexpr (Sequence<T>) {
    Put(value.size(), out);
    if constexpr (Plain<typename T::value_type>) {
      PutArray(value.data(), value.size(), out);
    } else {
      for (const auto& element : value) Put(element, out);
    }
  } else if constexpr (std::is_same_v<T, absl::Status>) {
    Put(std::tuple(value.code(), std::string(value.message())), out);
  } else if constexpr (Outcome<T>) {
    Put(value.status(), out);
    if (value.ok()) Put(*value, out);
  } else {
    Put(T::Fields(value), out);
  }
}

template <Plain T>
void TakeArray(std::string_view& in, std::size_t count, T* values) {
  if (count > in.size() / sizeof(T)) throw std::length_error("A message between processes is cut short.");
  std::copy_n(in.data(), count * sizeof(T), reinterpret_cast<char*>(values));  // NOLINT(*-data-usage): has a size.
  in.remove_prefix(count * sizeof(T));
}

template <typename T>
T Take(std::string_view& in);

template <typename T>
void Take(std::string_view& in, T& value) {
  if constexpr (Dense<T>) {
    const auto rows = Take<Eigen::Index>(in);
    value.resize(rows, Take<Eigen::Index>(in));
    TakeArray(in, value.size(), value.data());
  } else if constexpr (Tuple<T>) {
    std::apply([&](auto&... fields) { (Take(in, fields), ...); }, value);
  } else if constexpr (Plain<T>) {
    TakeArray(in, 1, &value);
  } else if constexpr (Sequence<T>) {
    value.resize(Take<std::size_t>(in));
    if constexpr (Plain<typename T::value_type>) {
      TakeArray(in, value.size(), value.data());
    } else {
      for (auto& element : value) Take(in, element);
    }
  } else if constexpr (std::is_same_v<T, absl::Status>) {
    const auto code = Take<absl::StatusCode>(in);
    value = absl::Status(code, Take<std::string>(in));
  } else if constexpr (Outcome<T>) {
    const auto status = Take<absl::Status>(in);
    value = status.ok() ? T(Take<typename T::value_type>(in)) : T(status);
  } else {
    auto fields = T::Fields(value);
    Take(in, fields);
  }
}

template <typename T>
T Take(std::string_view& in) {
  T value{};
  Take(in, value);
  return value;
}

template <typename T>
std::string Encode(const T& value) {
  std::string bytes;
  Put(value, bytes);
  return bytes;
}

// Throws if `bytes` end too soon.
template <typename T>
T Decode(std::string_view bytes) {
  return Take<T>(bytes);
}

}  // namespace akin::wire
