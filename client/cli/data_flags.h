#pragma once

// The flags that several commands share: what to read, and how to make features of it.

#include <string>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "client/cli/command.h"

namespace akin::cli {

// FILE, the files joined to it, and how to read them.
struct FileFlags {
  std::string path;
  std::vector<std::string> joined;
  v1::FileOptions options;

  void Declare(const Command& command,
               const std::string& help = "CSV, JSON Lines, .npy or svmlight; - is standard input");
  std::vector<client::File> Files() const;
  // Whether FILE is the name of a resource in this collection, such as "datasets", and not of a file.
  bool Names(const std::string& collection) const;
};

// A dataset: files with their columns' types and roles, or one that is stored already.
struct DataFlags {
  FileFlags file;
  client::UploadOptions upload;

  void Declare(const Command& command, const std::string& help = "A file, - for standard input, or datasets/ID");
  bool HasOptions() const;
  // The dataset's name. One that this uploads is temporary.
  absl::StatusOr<std::string> Resolve(Session& session) const;
};

struct FeatureFlags {
  v1::FeatureOptions options;

  void Declare(const Command& command);
  // The options, with a file of word vectors uploaded as a temporary dataset.
  absl::StatusOr<v1::FeatureOptions> Resolve(Session& session) const;
};

// What makes a campaign.
struct NewCampaignFlags {
  DataFlags data;
  FeatureFlags features;
  v1::Campaign campaign;

  void Declare(const Command& command, const std::string& help = "A file, - for standard input, or datasets/ID");
  // Stores the campaign, and its data with it.
  absl::StatusOr<v1::Campaign> Create(Session& session) const;
};

// The first such column, or one with no name.
const v1::Column& ColumnWithRole(const v1::Dataset& dataset, v1::ColumnRole role);

// `source` if that is "datasets/ID", or else the name of a temporary dataset of that file.
absl::StatusOr<std::string> ResolveDataset(Session& session, const std::string& source, v1::FileFormat format = {});

}  // namespace akin::cli
