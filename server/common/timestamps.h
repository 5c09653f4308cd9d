#pragma once

#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <cstdint>

namespace akin {

inline std::int64_t NowInMicros() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

inline google::protobuf::Timestamp TimestampOf(std::int64_t unix_micros) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(unix_micros);
}

inline google::protobuf::Timestamp Now() { return TimestampOf(NowInMicros()); }

}  // namespace akin
