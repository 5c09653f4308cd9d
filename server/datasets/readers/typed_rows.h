#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/segment.h"
#include "server/datasets/readers/formats.h"

namespace akin {

// Turns a part's messages of typed rows into bytes, so that they are read as a file is. A dense matrix becomes its
// bare values, which can be stored as they lie.
class TypedRows {
 public:
  // Returns INVALID_ARGUMENT if `rows` is malformed, or unlike the messages before it.
  absl::Status Add(const v1::Rows& rows, const ByteSink& sink);

  // `input` holds all that went to the sink.
  OpenedSource Open(const Input& input) const;

  struct Message {
    std::int64_t offset;
    RowIndex first_row;
  };

 private:
  absl::Status AddDense(const v1::DenseMatrix& dense, const ByteSink& sink);
  absl::Status AddSerialized(const v1::Rows& rows, RowIndex count, const ByteSink& sink);

  enum class Kind : std::uint8_t { kNone, kRecords, kFloats, kDoubles, kSparse };
  absl::Status Expect(Kind kind, int width);

  Kind kind_ = Kind::kNone;
  int width_ = 0;
  std::vector<std::string> names_;
  std::vector<Message> messages_;
  RowIndex rows_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace akin
