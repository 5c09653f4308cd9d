#pragma once

#include <fmt/core.h>
#include <google/protobuf/text_format.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/datasets.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status.h"

namespace akin {

inline constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
inline constexpr absl::StatusCode kPastLimit = absl::StatusCode::kOutOfRange;

template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) throw std::runtime_error("bad proto: " + text);
  return message;
}

template <typename T>
std::string RawBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// As numpy.save writes it.
inline std::string Npy(std::string_view dtype, std::string_view shape, std::string_view data, bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", dtype, fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", header) + std::string(data);
}

// A column's values, row by row.
inline std::vector<double> Numbers(const StoredTable& table, std::string_view name) {
  const int column = Must(table.FindColumn(name));
  Matrix values(table.rows(), table.columns()[column].width);
  table.ReadNumbers(column, {0, table.rows()}, values);
  return {values.data(), values.data() + values.size()};
}

inline std::vector<std::string> Strings(const StoredTable& table, std::string_view name) {
  return table.ReadStrings(Must(table.FindColumn(name)), {0, table.rows()});
}

// Such as "name:ID:ID x:NUMBER:FEATURE".
inline std::string Schema(const StoredTable& table) {
  std::string text;
  for (const v1::Column& column : table.dataset().columns()) {
    text += fmt::format("{}{}:{}:{}", text.empty() ? "" : " ", column.name(), ColumnType_Name(column.type()).substr(12),
                        ColumnRole_Name(column.role()).substr(12));
  }
  return text;
}

// The dataset service on a real data directory.
class DatasetTest : public testing::Test {
 protected:
  using Messages = std::vector<v1::UploadDatasetRequest>;
  using TablePointer = std::shared_ptr<const StoredTable>;

  DatasetTest() { Restart(); }

  void Restart() {
    datasets.reset();
    storage.reset();
    storage = Must(Storage::Open(directory.path()));
    datasets = std::make_unique<Datasets>(*storage);
  }

  // `header` is an UploadHeader in text format.
  static Messages MessagesOf(const std::vector<std::string>& parts, const std::string& header) {
    Messages messages(1);
    *messages[0].mutable_header() = Proto<v1::UploadHeader>(header);
    for (int part = 0; part < std::ssize(parts); ++part) {
      for (size_t start = 0; start < parts[part].size(); start += 1 << 20) {
        messages.emplace_back().set_data(parts[part].substr(start, 1 << 20));
        messages.back().set_part(part);
      }
    }
    messages.emplace_back().mutable_end();
    return messages;
  }

  absl::StatusOr<v1::Dataset> Send(const Messages& messages) {
    return datasets->UploadDataset({}, [&, next = messages.begin()](v1::UploadDatasetRequest& message) mutable {
      if (next == messages.end()) return false;
      message = *next++;
      return true;
    });
  }

  absl::StatusOr<v1::Dataset> Upload(const std::string& bytes, const std::string& header = "") {
    return Send(MessagesOf({bytes}, header));
  }

  // Each of `rows` is a Rows in text format.
  absl::StatusOr<v1::Dataset> UploadRows(const std::vector<std::string>& rows, const std::string& header = "") {
    Messages messages = MessagesOf({}, header);
    for (const std::string& text : rows) *messages.emplace(messages.end() - 1)->mutable_rows() = Proto<v1::Rows>(text);
    return Send(messages);
  }

  TablePointer Open(const absl::StatusOr<v1::Dataset>& dataset) { return Must(datasets->Open(Must(dataset).name())); }
  TablePointer Read(const std::string& bytes, const std::string& header = "") { return Open(Upload(bytes, header)); }

  static std::string Options(std::string_view options) { return fmt::format("parts {{ options {{ {} }} }}", options); }

  std::vector<std::filesystem::path> StoredFiles() const {
    return {std::filesystem::directory_iterator(directory.path() / "files"), {}};
  }

  ScratchDirectory directory;
  std::unique_ptr<Storage> storage;
  std::unique_ptr<Datasets> datasets;
};

}  // namespace akin
