#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace akin {

// A metric that is read when Prometheus asks. It is a counter if its name ends in "_total", and otherwise a gauge.
struct Reading {
  std::string name;
  std::string help;
  // Each value with its label "state", or one value with an empty one.
  std::vector<std::pair<std::string, double>> values;
};

// The server's Prometheus metrics. Safe to use from many threads.
class Meters {
 public:
  Meters();
  ~Meters();

  // What has been recorded, the process's own use of the machine, and `readings`, in Prometheus's text format.
  std::string Report(const std::vector<Reading>& readings) const;

  void RecordCall(const std::string& method, absl::StatusCode code, double seconds);
  // The time from a request for questions, with or without answers, to its reply.
  void RecordNextQuestion(double seconds);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace akin
