#include "server/api/telemetry/meters.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

namespace akin {
namespace {

const prometheus::Histogram::BucketBoundaries kSecondsBuckets = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                                                 0.25,   0.5,   1,      2.5,   5,    10,    60,   600};

// Under the names that Prometheus's own clients give them.
std::vector<Reading> ReadProcess() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return {{"process_resident_memory_bytes", "Resident memory.", {{"", resident_pages * getpagesize()}}},
          {"process_cpu_seconds_total", "Processor time.", {{"", 1.0 * std::clock() / CLOCKS_PER_SEC}}}};
}

prometheus::MetricFamily FamilyOf(const Reading& reading) {
  const bool counts = reading.name.ends_with("_total");
  prometheus::MetricFamily family{reading.name, reading.help,
                                  counts ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge};
  for (const auto& [state, value] : reading.values) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    if (!state.empty()) metric.label = {{"state", state}};
    (counts ? metric.counter.value : metric.gauge.value) = value;
  }
  return family;
}

}  // namespace

struct Meters::Parts {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls =
      prometheus::BuildCounter().Name("akin_calls_total").Help("Calls that have ended.").Register(registry);
  prometheus::Family<prometheus::Histogram>& call_seconds =
      prometheus::BuildHistogram().Name("akin_call_seconds").Help("How long calls took.").Register(registry);
  prometheus::Histogram& next_question_seconds = prometheus::BuildHistogram()
                                                     .Name("akin_next_question_seconds")
                                                     .Help("How long annotators waited for their next questions.")
                                                     .Register(registry)
                                                     .Add({}, kSecondsBuckets);
};

Meters::Meters() : parts_(std::make_unique<Parts>()) {
  prometheus::BuildGauge()
      .Name("akin_build_info")
      .Help("Always 1.")
      .Register(parts_->registry)
      .Add({{"version", AKIN_VERSION}})
      .Set(1);
}

Meters::~Meters() = default;

std::string Meters::Report(const std::vector<Reading>& readings) const {
  std::vector<prometheus::MetricFamily> families = parts_->registry.Collect();
  for (const Reading& reading : readings) families.push_back(FamilyOf(reading));
  for (const Reading& reading : ReadProcess()) families.push_back(FamilyOf(reading));
  return prometheus::TextSerializer().Serialize(families);
}

void Meters::RecordCall(const std::string& method, absl::StatusCode code, double seconds) {
  parts_->calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  parts_->call_seconds.Add({{"method", method}}, kSecondsBuckets).Observe(seconds);
}

void Meters::RecordNextQuestion(double seconds) { parts_->next_question_seconds.Observe(seconds); }

}  // namespace akin
