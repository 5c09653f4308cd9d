#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "client/client.h"
#include "tests/support/server_process.h"
#include "tests/support/status.h"

namespace akin {

// A real server, a client, and a table of round groups: row r is in group r % kGroups.
class ServedTest : public testing::Test {
 protected:
  static constexpr int kGroups = 4;
  static constexpr int kRows = 240;

  explicit ServedTest(std::vector<std::string> flags = {}) : server_(std::move(flags)) {}

  // Groups are 10 apart, with noise of deviation `spread`.
  static std::string GroupsCsv(int first, int rows, double spread) {
    std::mt19937 random(first);
    std::normal_distribution<double> noise(0, spread);
    std::string csv = "key,x,y,truth\n";
    for (int row = first; row < first + rows; ++row) {
      const int group = row % kGroups;
      const int across = 10 * (group % 2);
      const int up = 10 * (group / 2);
      const double x = across + noise(random);
      csv += fmt::format("r{},{:.4f},{:.4f},g{}\n", row, x, up + noise(random), group);
    }
    return csv;
  }

  std::string UploadGroups(double spread = 1, int rows = kRows) {
    client::UploadOptions options;
    options.columns.resize(2);
    options.columns[0].set_name("key");
    options.columns[0].set_role(v1::COLUMN_ROLE_ID);
    options.columns[1].set_name("truth");
    options.columns[1].set_role(v1::COLUMN_ROLE_LABEL);
    return Must(client_.datasets().Upload(CsvFile(GroupsCsv(0, rows, spread)), options)).name();
  }

  client::File CsvFile(std::string_view csv) const { return {scratch_.Write("rows.csv", csv)}; }

  static v1::Job KMeansJob(const std::string& dataset, int clusters = kGroups) {
    v1::Job job;
    job.set_dataset(dataset);
    job.set_method("kmeans");
    job.set_clusters(clusters);
    return job;
  }

  std::ptrdiff_t StoredFiles() const {
    return std::distance(std::filesystem::directory_iterator(server_.data_dir() / "files"), {});
  }

  ScratchDirectory scratch_;
  ServerProcess server_;
  client::Client client_ = Must(client::Client::Connect(server_.address()));
};

}  // namespace akin
